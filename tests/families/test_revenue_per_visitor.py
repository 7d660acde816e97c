"""Revenue per visitor from its Fourier series."""

import mpmath as mp
import numpy as np
import pytest

from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.revenue_per_visitor import RevenuePerVisitor
from tests.calls import ask, close_to, leaves

PRIOR = {"conversion": {"name": "uniform"}, "spend": {"shape": 3, "rate": 60}}


@pytest.mark.parametrize(("a", "b", "k"), [(26, 300, 53), (14.5, 2, 15.5), (2, 0.5, 3), (1.4, 2, 0.27)])
def test_the_density_and_its_mode_against_kummer_s_function(a, b, k):
    def log_density(u):
        """Of log(c / G)."""
        return (
            mp.log(mp.hyp1f1(a + k, a + b + k, -mp.exp(-u)) * mp.beta(a + k, b) / mp.beta(a, b) / mp.gamma(k)) - k * u
        )

    with np.errstate(all="ignore"):
        revenue = RevenuePerVisitor(Beta(*np.array([a, b], float)), np.float64(k), np.float64(1))
        points = np.log([revenue.quantile(p) for p in (0.003, 0.5, 0.997)])
        found, peak = revenue.linked_bulk_log_density(points), np.log(revenue.mode)
    assert found == pytest.approx([float(log_density(mp.mpf(u))) for u in points], abs=1e-10)
    assert float(mp.diff(log_density, peak)) == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize("orders", [25, 400, 1_000_000])
def test_an_ordinary_comparison_needs_no_table_and_agrees_with_one(orders, monkeypatch):
    def compare():
        groups = {
            name: {"data": {"known_shape": 2, "visitors": 12 * orders, "orders": count, "revenue": 50 * count}}
            for name, count in (("A", orders), ("B", orders + int(orders**0.5)))
        }
        return leaves(ask("revenue", "compare", prior=PRIOR, groups=groups, control="A", thresholds=[50 / 12]))

    with monkeypatch.context() as patch:
        patch.setattr(RevenuePerVisitor, "_series", None)
        tabulated = compare()
    monkeypatch.delattr(RevenuePerVisitor, "_table")
    assert compare() == close_to(tabulated, rel=1e-7)
