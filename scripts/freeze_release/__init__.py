"""Freezes what a release stored, for tests/compatibility.

    python -m scripts.freeze_release COMMIT

Only the public names of `rag` are used here, since this runs on every release.
"""
