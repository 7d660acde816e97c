"""Frozen pydantic models of priors and data, and the rules that they share."""
