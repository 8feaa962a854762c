"""What a command writes costs no other file, and other users of the machine cannot read it."""

import os
import stat

import pytest

from rag.cli.batches import replacing, unused_beside
from rag.store.opening import open_records
from tests.support import DEFECT_QUESTION

has_modes = pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(params=["ask", "check", "diff"])
def write(request, rag, sample_index, tmp_path):
    """A command that writes a file, and that file."""
    (rows := tmp_path / "rows.csv").write_text(f"text\n{DEFECT_QUESTION}\n", encoding="utf-8")
    for days in (7, 14):
        (tmp_path / f"{days}.txt").write_text(f"Leave is {days} days.")
    *command, name = {
        "ask": ["ask", "--batch", rows, "--out", "out.csv"],
        "check": ["check", rows, "--out", "out.csv"],
        "diff": ["diff", tmp_path / "7.txt", tmp_path / "14.txt", "-o", "out.html"],
    }[request.param]
    return lambda: rag(*command, tmp_path / name, "--index", sample_index), tmp_path / name


def test_a_file_of_that_name_is_kept(write):
    run, target = write
    target.write_text("someone's notes")
    outcome = run()
    said = (f"is now out.earlier{target.suffix}", f"기존 파일의 이름을 out.earlier{target.suffix}")
    assert (outcome.status, any(words in outcome.err for words in said)) == (0, True)
    assert target.with_stem("out.earlier").read_text() == "someone's notes"
    assert run().status == 0
    assert len(list(target.parent.glob("out.*"))) == 2  # an equal result is not kept twice


@has_modes
def test_it_is_its_owners_alone(write):
    run, target = write
    assert (run().status, mode_of(target)) == (0, 0o600)


def test_two_runs_that_chose_one_name_keep_both_results(tmp_path):
    first, second = (unused_beside(tmp_path / "q.csv", "answered") for _ in range(2))
    with replacing(first) as one, replacing(second) as other:
        one.write_text("one")
        other.write_text("other")
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["one", "other"]


def test_a_comparison_does_not_take_the_place_of_an_indexed_document(rag, library, docs, index):
    for days in (7, 14):
        (docs / f"leave{days}.html").write_text(f"<p>Leave is {days} days.</p>")
    library.index(docs)
    outcome = rag("diff", "leave7", "leave14", "-o", docs / "leave14.html", "--index", index)
    outcome.fails_with("is an indexed document", status=2)
    assert (docs / "leave14.html").read_text() == "<p>Leave is 14 days.</p>"


@has_modes
@pytest.mark.parametrize(("earlier", "now"), [(0o644, 0o600), (0o664, 0o660), (0o640, 0o640)])
def test_the_desks_records_are_closed_to_other_users(tmp_path, earlier, now):
    path = tmp_path / "desk.sqlite"
    record = open_records(path).add("C1", "address", "O1", "가상시 견본로 1", "done")
    assert mode_of(path) == 0o600
    path.chmod(earlier)
    assert (open_records(path).find(), mode_of(path)) == ([record], now)
