"""The stored index: build, update, open."""
