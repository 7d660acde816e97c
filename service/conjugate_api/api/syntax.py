"""Restates a JSON parser's complaint as the place, and an example of the right form."""

import re

from conjugate_api.schemas.numbers import STILL_RUNNING

_PLACE = re.compile(r"(.*) at line (\d+) column (\d+)$", re.DOTALL)
_WHOLE = '{"prior": {"name": "jeffreys"}, "level": 0.95, "thresholds": [0.25]}'
REACH = 30  # bytes quoted on each side of the fault
# The first row that fits wins. Each pattern sees the text around the fault, with ▶ just before it.
_ADVICE = [
    (r"▶-?\.\d|-▶\.\d", "A number needs a digit before its point: write 0.25, not .25"),
    (r"\d\s*▶%", "Write a share as a fraction: 0.25, not 25%"),
    (r"\d\s*▶\+\s*[],]", STILL_RUNNING.capitalize()),
    (r"\d,▶\d", "Write a number with a point and no separators: 0.25 or 1500, not 0,25 or 1,500"),
    (r"▶['\u2018\u2019\u201c\u201d]", 'Text goes in straight double quotes: "jeffreys"'),
    (r",\s*▶[]}]", "No comma may follow the last item: write [1, 2], not [1, 2,]"),
    (r"▶(True|False|None|TRUE|FALSE|NULL)\b", "Write true, false and null in lower case"),
    (r"(?<![\w\"])[a-z_]*▶[A-Za-z_]\w*\s*:", 'A field\'s name goes in double quotes: {"alpha": 4}'),
    (r"(^|[:,[])\s*[a-z]*▶[A-Za-z]", 'A word goes in double quotes, and a named prior is {"name": "jeffreys"}'),
    (r"[{,]\s*\"[^\"]*\"\s*▶[^\"]", 'A colon follows each field\'s name: {"alpha": 4}'),
    (r"[]}\"\del]\s*▶[\"{[\d]", 'A comma goes between items: {"alpha": 4, "beta": 3}'),
]


def syntax_advice(body: bytes, complaint: str) -> str:
    if not (place := _PLACE.match(complaint)):
        return f"{complaint[:300]}."
    cause, line, column = place[1][:300], int(place[2]), int(place[3])
    # Splitting into lines would take many times the body's memory.
    lines_before = re.match(rb"(?:[^\n]*+\n){%d}+" % (line - 1), body)
    line_start = lines_before.end() if lines_before else 0
    fault = line_start + max(column - 1, 0)
    where = f"line {line}, column {len(body[line_start:fault].decode(errors='replace')) + 1}"
    if cause.startswith("EOF"):
        return f"it ends too soon, at {where}. Close every quote and bracket, as in {_WHOLE}."
    before, after = body[max(fault - REACH, 0) : fault], body[fault : fault + REACH]
    excerpt = " ".join(f"{before.decode(errors='ignore')}▶{after.decode(errors='ignore')}".split())
    fitting = (advice for pattern, advice in _ADVICE if "duplicate" not in cause and re.search(pattern, excerpt))
    advice = next(fitting, f"{cause[0].upper()}{cause[1:]}. JSON looks like {_WHOLE}")
    return f"see {where}, at the ▶ in `{excerpt}`. {advice}."
