"""How much probability each kind of calculation may leave out.

A depth is minus the log of that probability: a log density is followed until it is that far below its peak.
"""

import math

# An interpolated density leaves out this much in its tails.
NEGLIGIBLE_MASS = 1e-14
TABLE_DEPTH = -math.log(NEGLIGIBLE_MASS)
# An interpolated density keeps its relative accuracy until it is this far above its depth: by default, to tails of
# 1e-6.
ROUGH_MARGIN = 18.0
# An integrand is followed further than the density that is made from it, so that the density's own tails are right.
INTEGRAND_DEPTH = TABLE_DEPTH + 4
# The breakpoints of a closed-form density reach to tails of 1e-20.
BREAKPOINT_DEPTH = -math.log(1e-20)
# A log density that is summed term by term is rounded by about 1e-16 of its shape. Above this shape, that would show.
LARGEST_PRODUCT_SHAPE = 1e6
