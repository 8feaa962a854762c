"""Code alone decides these, so they hold exactly and need no real model."""

from scripts.benchmark.verification import corrupted, verdicts


def test_seeded_changes_to_figures_and_units_are_all_rejected(samples):
    found = verdicts(samples, corrupted)
    rejected = {kind: {fault is not None for _, fault in claims} for kind, claims in found.items()}
    assert rejected["figure changed"] == rejected["unit changed"] == {True}
    assert rejected["faithful restatement"] == {False}
