"""Units that each have their own parameter, all drawn from one population with an unknown mean and spread.

`binomial.py`, `poisson.py` and `normal.py` state the three joint densities. `population.py` is the belief that a
request holds, and `unit_posteriors.py` gives each unit's own parameter. For units with two arms, `two_arms.py` has the
tallies, `ratio.py` the joint density, and `unit_ratios.py` each unit's own ratio.
"""
