"""Studies that look at their data several times, and may stop at each look."""
