"""Charts as plain data, and their drawing as PNG or SVG. Nothing here knows a family."""
