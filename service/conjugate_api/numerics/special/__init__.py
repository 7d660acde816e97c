"""Special functions, with remedies where SciPy is silently wrong."""
