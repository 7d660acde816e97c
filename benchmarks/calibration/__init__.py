"""Seeded simulations of how often each default's 95% interval holds the truth."""
