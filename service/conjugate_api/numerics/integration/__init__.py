"""Adaptive quadrature, and the changes of variable that keep it accurate."""
