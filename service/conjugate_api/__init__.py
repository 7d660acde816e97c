"""Exact conjugate Bayesian updating over HTTP."""

__version__ = "0.1.0"
