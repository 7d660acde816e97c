"""How large a request may be. The products keep each one to about 30 s and 1 GiB."""

ROWS = 2_000_000  # raw values, batch rows, table rows and drawn numbers
GROUPS = 100
COMPONENTS = 50
POINTS = 1_000  # thresholds, quantiles or predicted values
TERMS = 200
ALTERNATIVES = 20
FIGURE_SIDE = 4_000
PREDICTED_TRIALS = 1_000_000
PREDICTED_TERMS = 10_000_000  # predicted trials times mixture components
LABEL_LENGTH = 200

# The shapes whose accuracy is tested. A double holds whole numbers exactly up to 9e15.
SMALLEST_SHAPE = 1e-12
LARGEST_SHAPE = 1e15
