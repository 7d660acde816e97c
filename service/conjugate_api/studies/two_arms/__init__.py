"""The chance that a study with two arms will succeed, by exact sums and integrals over its results."""
