from collections.abc import Sequence


def hermite(known: Sequence[tuple[float, float, float]], x: float) -> tuple[float, float]:
    """The polynomial through these (place, value, slope) at x, by divided differences, and its likely error."""
    known = sorted(known, key=lambda point: abs(point[0] - x))
    places = [place for place, _, _ in known for _ in range(2)]
    table = [value for _, value, _ in known for _ in range(2)]
    terms, product = [table[0]], 1.0
    for order in range(1, len(places)):
        spans = (places[i + order] - places[i] for i in range(len(table) - 1))
        table = [(table[i + 1] - table[i]) / span if span else known[i // 2][2] for i, span in enumerate(spans)]
        product *= x - places[order - 1]
        terms.append(table[0] * product)
    # The last term alone can vanish by chance.
    return sum(terms), abs(terms[-1]) + (0.1 * abs(terms[-2]) if len(known) > 1 else 0)
