"""Sufficient statistics, each with the rule that joins it to its conjugate prior. Families share these."""
