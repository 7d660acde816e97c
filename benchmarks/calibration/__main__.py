"""`python -m benchmarks.calibration [RUNS] [FAMILY…]` prints the sweep, and then the departures from each model."""

import sys

from benchmarks.calibration import departures
from benchmarks.calibration.cells import CELLS
from benchmarks.calibration.sweep import measure
from benchmarks.load import table


def row(cell, runs):
    found = measure(cell, runs)
    shares = found.too_high, found.too_low, found.false_winners, found.refused
    return [f"`{cell.family}`", cell.setting, *(f"{share:.1%}" for share in shares), f"{found.distance:.2f}"]


runs, families = int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2:]
header = ["Family", "Setting", "Lower end misses", "Upper end misses", "False winners", "Refused", "Distance"]
table(header, (row(cell, runs) for cell in CELLS if cell.family in families or not families))
if not families:
    departures.main(runs)
