"""What is asked of distributions: ranking, contrasts, highest density, and matching a prior to quantiles."""
