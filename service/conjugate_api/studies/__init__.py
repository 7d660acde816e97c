"""Studies that are still to be run: which results would succeed, and how likely those are."""
