"""What callers can ask for. Each operation is pure, and is written once for every family."""
