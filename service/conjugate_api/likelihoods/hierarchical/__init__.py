"""Units that each have their own parameter, drawn from one population whose mean and spread are unknown."""
