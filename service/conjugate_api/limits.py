"""How large a request may be. The products keep each one to about 30 s and 1 GiB."""

ROWS = 2_000_000  # raw values, batch rows, table rows and drawn numbers
GROUPS = 100
COMPONENTS = 50  # of one mixture
POINTS = 1_000  # thresholds, quantiles or predicted values
TERMS = 200  # regression predictors, or variables
CELLS = 6_000_000  # their number times the rows
CATEGORIES = 1_000
ALTERNATIVES = 20  # priors, each of which is an update of its own
FIGURE_SIDE = 4_000  # pixels, at 4 bytes each
PREDICTED_TRIALS = 1_000_000  # a highest-density region ranks every count
COMPARED_COMPONENTS = 1_000  # over all groups
CONTRAST_WORK = 60_000  # over all pairs with the control: (components of the two) · (thresholds + 20)
PLAN_WORK = 1_000_000  # max_size, or the largest size in trials, times mixture components times criteria
PLAN_SIZES = 10_000
FURTHER_CRITERIA = 4  # in a rule's `also`; each has its own boundary
TRUE_VALUES = 100  # each is a power curve
ARM_SIZE = 10_000_000  # of either arm in a two-arm design
TWO_ARM_SIZES = 1_000  # each is a design to solve
STUDY_WORK = 20_000_000  # of a plan with two arms or with looks, in units of about a microsecond
LOOKS = 100
LOOK_GAP = 0.001  # the least share of the size that a look may add; a grid's nodes must be closer than its spread
SIZES_WITH_LOOKS = 100
BATCH_NUMBERS = 16_000_000  # rows times columns in the answer
BATCH_WORK = 2_000_000  # rows times mixture components
CHANGE_STEPS = 5_000
CHANGE_WORK = 75_000_000  # steps squared, times mixture components
SEGMENT_WORK = 200_000  # segments · mixture components · (thresholds + quantiles + 10)
INTEGRATED_GROUPS = 200  # in the table of an integrated family, times mixture components
EMPIRICAL_WORK = 10_000_000  # different rows, times the quadrature nodes that each needs
TWO_ARM_UNITS = 10_000  # different ones, each of which needs several hundred integrals
FOREST_ROWS = 2_000
WORKBOOK_BYTES = 256 * 2**20
TITLE_ROWS = 100_000  # above a table's header
LABEL_COLUMNS = 5
GZIP_FILE_BYTES = 64 * 2**20  # once unpacked
WORKBOOK_TEXT_BYTES = 128 * 2**20  # in one sheet's cells
WORKBOOK_CELLS = 12_000_000
LABEL_LENGTH = 200  # characters

# The shapes whose accuracy is tested. A double holds whole numbers exactly up to 9e15.
SMALLEST_SHAPE = 1e-12
LARGEST_SHAPE = 1e15
SPREAD_SCALES = 1e-50, 1e50  # of a half-normal prior, so that sums of squared spreads stay finite
