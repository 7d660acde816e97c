"""Elementwise helpers, root finding, special functions and quadrature. Nothing here knows a distribution."""
