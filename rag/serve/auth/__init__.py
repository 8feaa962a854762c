"""Who is calling, and whether the server lets them in."""
