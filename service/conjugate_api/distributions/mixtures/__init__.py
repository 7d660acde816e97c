"""Weighted sums of distributions."""
