"""Models with no closed form. Each states its joint density, and leaves the quadrature to `integrated`."""
