"""Beliefs about several parameters at once."""
