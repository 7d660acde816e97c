"""Probability distributions. They know nothing of data, families or requests."""
