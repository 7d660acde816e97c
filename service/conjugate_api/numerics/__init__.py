"""Special functions and root finding, mended where SciPy is silently wrong."""
