"""Lifetimes, or other positive values, that may be censored. Their logs have a location μ and a scale σ.

`laws.py` has the two laws of (log T - μ) / σ, `tally.py` the data, and `belief.py` the prior and what is asked of the
posterior. A `Fit` supplies the integrals: `conjugate_fit.py` where μ has a closed form, and `joint_fit.py` elsewhere.
"""
