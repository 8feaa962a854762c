"""Keeps a server running: its start and stop, its health, its background work and its metrics."""
