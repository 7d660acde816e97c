"""Uploaded bytes to columns, and columns to CSV. Nothing here knows a family."""
