"""Measurements over HTTP on loopback. Each one stops by itself."""
