"""Each ordinary slip, with what it must leave closed, what it says, and how an admin settles it."""

import json
import os
import shlex
import shutil
import socket
import stat
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from rag import Library, Viewer
from rag.access.records import AccessRecord, Doubt
from rag.indexing import copying
from rag.location import location_of
from rag.messages import Note
from rag.serve.api import create_app
from rag.serve.auth.callers import Access
from rag.store.opening import open_accounts, open_question_log
from rag.store.service.question_log import LogEntry
from tests.support.editions import rules, write_rules

pytestmark = pytest.mark.usefixtures("rules_at_once")
in_a_folder = pytest.mark.parametrize("index", ["sqlite"], indirect=True)

PAY, GYM, POOL = "Directors are paid 900 a day.", "The gym opens at 6.", "The pool is closed."
HR = 'groups = ["hr"]'
ADMIN = {"Authorization": "Bearer the-admin-token-of-this-test"}


@pytest.fixture
def office(docs, library):
    library.index(write_rules(docs, {"gym.txt": GYM, "hr/pay.txt": PAY, "hr/access.toml": HR}))


@pytest.fixture
def seen(index):
    """As a process that has just started would list them."""
    return lambda *groups: sorted(d.file for d in Library(index, viewer=Viewer(groups)).documents())


@pytest.fixture
def server(index):
    def start(uploads=None, **options):
        access = Access(admin_token=ADMIN["Authorization"].split()[1])
        app = create_app(Library(index), access, uploads, **options)
        return TestClient(app, "http://127.0.0.1", headers=ADMIN)

    return start


@pytest.fixture
def follow_the_advice(rag, index):
    """Runs the last command that the one line of `rag access` gives."""

    def follow(kind):
        (problem,) = rag("access", "--json", "--index", index).json["problems"]
        assert problem["kind"] == kind
        command = shlex.split(problem["message"].rpartition(": rag ")[2])
        assert rag(*command[:-1], index).status == 0  # with the password that no message shows
        assert rag("access", "--json", "--index", index).json["problems"] == []

    return follow


def upload(client, name, content, **params):
    reply = client.put(f"/api/documents/{name}", content=content, params=params)
    return reply.raise_for_status().json()


def raising(error):
    def fail(*_):
        raise error

    return fail


class Backup:
    def __init__(self, folder):
        self.folder, self.copy = folder, shutil.copytree(folder, folder.with_name("backup"))

    def restore(self):
        shutil.rmtree(self.folder)
        self.copy.rename(self.folder)


# Rules


def test_a_rule_that_vanishes_closes_its_folder_until_an_admin_opens_it(
    office, docs, index, rag, seen, follow_the_advice
):
    (docs / "hr/access.toml").unlink()
    write_rules(docs, {"hr/new.txt": POOL})
    for command in ("index", "docs"):
        assert f"rag access open {docs / 'hr'} --index" in rag(command, "--index", index).err
    assert seen() == seen("hr") == ["gym.txt"]
    follow_the_advice("vanished")
    assert seen() == ["gym.txt", "hr/new.txt", "hr/pay.txt"]
    assert "warning" not in rag("index", "--rebuild", "--index", index).err
    assert len(seen()) == 3


def test_opening_a_folder_leaves_the_rules_above_and_below_it(
    office, docs, library, rag, index, seen
):
    files = {"access.toml": 'groups = ["staff"]', "hr/b/access.toml": HR, "hr/b/pool.txt": POOL}
    library.index(write_rules(docs, files))
    rag("access", "open", docs / "hr", "--index", index).fails_with("first delete the access", 2)
    for folder in ("hr", "hr/b"):
        (docs / folder / "access.toml").unlink()
    assert rag("access", "open", "hr", "--index", index).status == 0
    assert (seen(), seen("staff", "hr")) == ([], ["gym.txt", "hr/pay.txt"])


def test_a_readable_rule_loosens_but_not_an_older_one_that_is_put_back(
    office, docs, seen, follow_the_advice
):
    rule = docs / "hr/access.toml"
    rule.write_text('groups = ["hr", "sales"]')
    assert "hr/pay.txt" in seen("sales")
    os.utime(rule, (0, 0))
    backup = Backup(docs)
    rule.write_text(HR)
    assert "hr/pay.txt" not in seen("sales")
    backup.restore()
    assert seen("sales") == seen("hr") == ["gym.txt"]
    follow_the_advice("older")
    assert "hr/pay.txt" in seen("sales")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("access.txt", HR.encode()),
        ("access", f"# 인사팀 전용\r\n{HR}".encode("utf-16")),
        ("acess.toml", HR.encode()),
        ("access (1).toml", HR.encode()),
        ("접근권한.txt", b"groups = [hr]"),
        ("access.json", b'{\n  "groups": ["hr"]\n}'),
        ("access.yaml", b"---\ngroups:\n  - hr\n"),
        ("access.toml.rtf", rb"{\rtf1 groups}"),
    ],
)
@in_a_folder
def test_a_misnamed_rule_closes_its_folder_and_is_named(docs, index, rag, seen, name, content):
    write_rules(docs, {"gym.txt": GYM, "hr/pay.txt": PAY})
    (docs / "hr" / name).write_bytes(content)
    built = rag("index", docs, "--index", index, "--json")
    assert f"{name}: it looks like a rule, but is not named access.toml" in built.err
    assert (sorted(built.json["added"]), seen("hr")) == (["gym.txt", "hr/pay.txt"], ["gym.txt"])
    (docs / "hr" / name).unlink()
    write_rules(docs, {"hr/access.toml": HR})
    assert (seen(), len(seen("hr"))) == (["gym.txt"], 2)


@in_a_folder
def test_other_files_with_such_names_are_no_rules(docs, library, seen):
    files = {
        "access.txt": "Access to the roof is for groups = [two or more].",
        "groups.md": "Groups: at most ten people may book a room.",
        "pyproject.toml": '[tool]\ngroups = ["dev"]',
        "pdm.toml": 'groups = ["dev"]\n[tool]\nname = "x"',
    }
    write_rules(docs.parent, {"old.toml": HR, "access.toml.bak": HR})
    library.index(write_rules(docs, files))
    assert seen() == sorted(files)


@in_a_folder
def test_a_backup_beside_a_rule_is_harmless_but_a_later_stricter_one_is_not(office, docs, seen):
    os.utime(write_rules(docs, {"hr/access.old": "groups = []"}) / "hr/access.old", (0, 0))
    assert "hr/pay.txt" in seen("hr")
    os.utime(docs / "hr/access.toml", (9, 9))
    write_rules(docs, {"hr/access.txt": 'groups = ["board"]'})
    assert seen("hr") == ["gym.txt"]


# Files


@pytest.mark.parametrize("is_edited_too", [False, True])
def test_a_public_file_that_is_moved_under_the_first_rule_is_hidden_at_once(
    docs, library, seen, is_edited_too
):
    library.index(write_rules(docs, {"gym.txt": GYM, "pay.txt": PAY}))
    moved = (docs / "pay.txt").rename(write_rules(docs, {"hr/access.toml": HR}) / "hr/salary.txt")
    if is_edited_too:
        moved.write_text(POOL)
    assert (seen(), "pay.txt" in seen("hr")) == (["gym.txt"], not is_edited_too)
    library.index()
    assert (seen(), seen("hr")) == (["gym.txt"], ["gym.txt", "hr/salary.txt"])


def test_and_so_is_a_whole_indexed_folder(docs, library, tmp_path, seen):
    library.index(
        write_rules(docs, {"pay.txt": PAY}), write_rules(tmp_path / "b", {"gym.txt": GYM})
    )
    docs.rename(write_rules(tmp_path / "vault", {"access.toml": HR}) / "docs")
    assert (seen(), seen("hr")) == (["gym.txt"], ["gym.txt", "pay.txt"])


def test_a_public_file_that_is_only_renamed_stays_public(office, docs, seen):
    (docs / "gym.txt").rename(docs / "fitness.txt")
    assert seen() == ["gym.txt"]


@pytest.mark.parametrize("by_way_of_elsewhere", [False, True])
def test_a_restricted_file_that_is_moved_out_stays_closed_through_edits(
    office, docs, library, tmp_path, seen, follow_the_advice, by_way_of_elsewhere
):
    path = docs / "hr/pay.txt"
    if by_way_of_elsewhere:
        path = path.rename(tmp_path / "aside")
        library.index()
    path = path.rename(docs / "salary.txt")
    library.index()
    path.write_text(POOL)
    library.index()
    assert seen() == seen("hr") == ["gym.txt"]
    follow_the_advice("moved")
    library.index()
    assert seen() == ["gym.txt", "salary.txt"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("leave.txt", rules(15, None)),
        ("leave.txt", rules(20, None)),
        ("leave_2026개정.txt", "All is new."),
        ("notes.txt", rules(20, None, title="근무 안내")),
    ],
)
@pytest.mark.parametrize("in_one_build", [False, True])
@in_a_folder
def test_so_does_a_copy_or_an_edition_that_is_saved_among_the_public_files(
    office, docs, library, rag, index, seen, name, content, in_one_build
):
    write_rules(docs, {"hr/leave.txt": rules(15, None)})
    if not in_one_build:
        library.index()
    write_rules(docs, {f"open/{name}": content, "open/pool.txt": POOL})
    library.index(progress=lambda *_: f"open/{name}" in seen() and pytest.fail("open meanwhile"))
    assert seen() == ["gym.txt", "open/pool.txt"]
    assert rag("access", "open", docs / "open", "--index", index).out == f"open/{name}: everyone\n"


@in_a_folder
def test_but_not_a_mere_namesake_nor_the_next_edition_of_a_public_rule(docs, library, seen):
    sentences = [f"{room} is booked by mail." for room in ("A hall", "A desk", "A car", "A van")]
    files = {"hr/access.toml": HR, "hr/readme.txt": rules(30, None), "2025.txt": rules(15, None)}
    library.index(write_rules(docs, files))
    library.index(
        write_rules(docs, {"readme.txt": " ".join(sentences), "2026.txt": rules(16, None)})
    )
    assert seen() == ["2025.txt", "2026.txt", "readme.txt"]


def test_a_folder_that_lost_its_rule_stays_closed_under_a_new_name(
    office, docs, library, seen, follow_the_advice
):
    (docs / "hr/access.toml").unlink()
    write_rules((docs / "hr").rename(docs / "people"), {"pool.txt": POOL})
    library.index()
    assert seen() == ["gym.txt"]
    follow_the_advice("vanished")
    assert len(seen()) == 3


def test_an_unmounted_restricted_folder_is_not_offered_for_opening(office, docs, index, rag, seen):
    rag("index", write_rules(docs, {"hr/pool.txt": POOL}), "--index", index)
    (docs / "hr").rename(docs.with_name("away"))
    (docs / "hr").mkdir()
    built = rag("index", "--index", index)
    assert ("now empty" in built.out, "warning" in built.err) == (True, False)
    assert (seen(), "hr/pay.txt" in seen("hr")) == (["gym.txt"], True)
    rag("index", "--forget", docs / "hr", "--index", index)
    assert "hr is left out by --forget" in rag("index", "--index", index).err


@in_a_folder
def test_an_editors_backup_is_no_document(docs, library):
    files = {"gym.txt": GYM, "gym.txt~": POOL, "gym.BAK": PAY}
    assert library.index(write_rules(docs, files)).added == ["gym.txt"]


def test_but_another_folders_rule_takes_it_over(office, docs, library, seen):
    write_rules(docs, {"board/access.toml": 'groups = ["board"]'})
    (docs / "hr/pay.txt").rename(docs / "board/pay.txt")
    library.index()
    assert (seen("hr"), seen("board")) == (["gym.txt"], ["board/pay.txt", "gym.txt"])


def test_a_bad_glossary_row_is_a_warning(office, docs, index, rag, library):
    write_rules(docs, {"glossary.csv": "lido,pool\nbroken\n", "pool.txt": POOL})
    built = rag("index", "--index", index)
    assert (built.status, "row 2 has only one column" in built.err) == (0, True)
    assert library.ask("lido hours").also_searched == ("pool",)


@pytest.mark.parametrize("was_a_mount", [False, True])
def test_a_subfolder_that_is_unmounted_keeps_its_documents(
    office, docs, index, rag, seen, tmp_path, monkeypatch, was_a_mount
):
    mounts = [(str(docs / "share"), "nfs")] * was_a_mount
    monkeypatch.setattr("rag.paths._mounts", lambda: mounts)
    files = {"share/a.txt": POOL} | ({} if was_a_mount else {"share/b/c.txt": "Lunch is at 12."})
    rag("index", write_rules(docs, files), "--index", index)
    before = seen()
    mounts.clear()
    (docs / "share").rename(tmp_path / "away")
    if not was_a_mount:  # one that is known to be a mount may also vanish with its mount point
        (docs / "share").mkdir()
    assert seen() == before
    built = rag("index", "--index", index)
    assert (built.status, "text is kept" in built.out, "0 removed" in built.out) == (3, True, True)
    assert set(before) <= set(seen())


@pytest.mark.parametrize("case", ["its neighbour has moved", "the former mount is in use"])
def test_a_text_that_the_next_build_removes_is_in_doubt_until_then(
    office, docs, library, seen, tmp_path, monkeypatch, case
):
    mounts = [(str(docs / "share"), "nfs")] * (case == "the former mount is in use")
    monkeypatch.setattr("rag.paths._mounts", lambda: mounts)
    library.index(write_rules(docs, {"share/a.txt": POOL, "share/b.txt": "Lunch is at 12."}))
    mounts.clear()
    if case == "its neighbour has moved":
        (docs / "share/b.txt").rename(docs / "b.txt")
    (docs / "share/a.txt").rename(tmp_path / "a.txt")
    assert seen() == ["gym.txt", "share/b.txt"]
    assert "share/a.txt" in library.index().removed


def test_a_doubt_keeps_its_cause_as_a_note_and_an_earlier_one_as_english(tmp_path):
    cause = Note("access.rule_too_large", most=64)
    record = AccessRecord(doubt=Doubt("broken", tmp_path, cause))
    assert AccessRecord.from_json(record.to_json(), 1).doubt.cause.text("ko") == "64KB를 넘습니다"
    earlier = json.dumps({"doubt": ["broken", tmp_path.as_posix(), "it is over 64 KB"]})
    assert AccessRecord.from_json(earlier, 1) == record


@in_a_folder
def test_a_folder_that_is_away_stays_closed_without_any_side_file(office, docs, index, seen):
    docs.rename(docs.with_name("away"))
    shutil.rmtree(f"{index}-service")
    for path in index.iterdir():
        if not path.name.startswith("index.sqlite"):
            path.unlink()
    assert (seen(), len(seen("hr"))) == (["gym.txt"], 2)


@in_a_folder
def test_an_index_that_is_made_anew_still_knows_of_a_vanished_rule(office, docs, index, seen):
    (docs / "hr/access.toml").unlink()
    shutil.rmtree(index)
    Library(index).index(docs)
    assert seen() == ["gym.txt"]


@in_a_folder
@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize("was_made_before", [False, True])
def test_all_that_is_stored_is_its_owners_only(docs, index, server, add_user, was_made_before):
    if was_made_before:
        index.mkdir(mode=0o755)
    Library(index).index(write_rules(docs, {"gym.txt": GYM}))
    add_user("kim")
    upload(server(log_days=9), "pay.txt", PAY, group="hr")
    folders = [index, Path(f"{index}-uploads"), Path(f"{index}-service")]
    for path in (*folders, index / "index.sqlite", *index.glob("*.faiss"), *folders[2].iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


# Uploads


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("지침_2026개정.md", "내용이 모두 바뀌었다."),
        ("pay.txt", POOL),  # the name of a restricted folder's file
        ("renamed.txt", PAY),  # its bytes
        ("scan0001.txt", rules(20, "2026년 1월 1일")),  # its title
        ("scan0002.txt", rules(20, "2026년 1월 1일", title="근무 안내")),  # most of its wording
    ],
)
def test_an_edition_inherits_and_is_never_public_meanwhile(
    office, server, seen, monkeypatch, name, content
):
    from rag.indexing import build

    def after_reading(*arguments):
        assert seen() == ["gym.txt"]
        decide(*arguments)

    client, decide = server(), build.decide_uploads
    upload(client, "지침.md", rules(15, "2020년 1월 1일"), group="hr")
    monkeypatch.setattr(build, "decide_uploads", after_reading)
    added = upload(client, name, content)
    assert (added["groups"], seen(), added["file"] in seen("hr")) == (["hr"], ["gym.txt"], True)


def test_also_after_the_earlier_one_was_removed_but_an_unrelated_upload_is_public(
    office, server, seen
):
    client = server()
    upload(client, "bonus.txt", "The bonus is 5.", group="hr")
    client.delete("/api/documents/bonus.txt").raise_for_status()
    assert upload(client, "bonus_v2.txt", "The bonus is 6.")["groups"] == ["hr"]
    assert upload(client, "pool.txt", POOL)["access"] == []
    assert upload(client, "bonus_v3.txt", "The bonus is 7.", everyone=True)["access"] == []
    assert upload(client, "bonus_v3.txt", "The bonus is 8.")["access"] == []
    client.put("/api/replacements?old=hr/pay.txt&new=pool.txt").raise_for_status()
    assert seen() == ["bonus_v3.txt", "gym.txt"]


def test_an_edition_follows_its_original_until_an_admin_gives_it_groups(office, docs, server, seen):
    client = server()
    (docs / "hr/access.toml").write_text("groups = [")
    assert upload(client, "pay2 (Kim's notes).txt", POOL)["groups"] == ["hr"]
    (docs / "hr/access.toml").write_text('groups = ["board"]')
    assert (seen("hr"), len(seen("hr", "board"))) == (["gym.txt"], 3)
    client.put("/api/groups", params={"file": "pay2 (Kim's notes).txt", "group": "hr"})
    assert len(seen("hr")) == 2


def test_restricting_an_upload_restricts_its_uploaded_copy(server, seen):
    client = server()
    for name in ("pool.txt", "same.txt"):
        upload(client, name, POOL)
    client.put("/api/groups?file=pool.txt&group=hr").raise_for_status()
    assert (seen(), len(seen("hr"))) == ([], 2)


def test_someone_without_the_group_can_neither_publish_an_edition_nor_read_it(office, index, seen):
    anyone = TestClient(create_app(Library(index), Access(), None), "http://127.0.0.1")
    assert anyone.put("/api/documents/pay_2026.txt?everyone=true", content=POOL).status_code == 403
    added = anyone.put("/api/documents/pay_2026.txt", content=POOL)
    assert (added.status_code, "hr" in added.text, seen()) == (201, False, ["gym.txt"])


def test_an_upload_that_is_cut_short_keeps_the_groups_that_it_was_given(
    office, server, seen, library, monkeypatch
):
    with monkeypatch.context() as patch, pytest.raises(SystemError):
        patch.setattr("rag.indexing.build.decide_uploads", raising(SystemError))
        patch.setattr("shutil.move", shutil.copy)  # as a kill leaves it
        upload(server(), "pool.txt", POOL, group="board")
    assert seen() == ["gym.txt"]
    library.index()
    assert (seen(), seen("board")) == (["gym.txt"], ["gym.txt", "pool.txt"])


@in_a_folder
def test_uploads_that_are_restored_without_their_groups_keep_them(server, index, library, seen):
    upload(server(), "pay.txt", PAY, group="hr")
    shutil.rmtree(groups := Path(f"{index}-uploads/access.groups"))
    assert (seen(), seen("hr")) == ([], ["pay.txt"])
    library.index(rebuild=True)
    assert (seen(), (groups / "pay.txt").read_text().strip()) == ([], HR)


@in_a_folder
@pytest.mark.parametrize("folder", ["", "-uploads", "-service"])
@pytest.mark.parametrize("earlier", [[], ["hr", "sales"]])
def test_restoring_any_one_of_the_three_folders_opens_nothing(
    server, index, library, seen, folder, earlier
):
    client = server(log_days=9)
    for name, content in [("pay.txt", PAY), ("pool.txt", POOL)]:
        upload(client, name, content, group=earlier)
    backup = Backup(Path(f"{index}{folder}"))
    for name in ("pay.txt", "pool.txt"):
        client.put(f"/api/groups?file={name}&group=hr").raise_for_status()
    client.delete("/api/documents/pool.txt").raise_for_status()
    upload(client, "late.txt", GYM, group="hr")
    backup.restore()
    assert seen("sales") == []
    library.index()
    assert (seen("sales"), "late.txt" in seen("hr")) == ([], True)


@in_a_folder
def test_what_an_older_folder_of_uploads_has_lost_is_kept_and_named(
    server, index, rag, seen, follow_the_advice
):
    client = server()
    upload(client, "pay.txt", PAY, group="sales")
    backup = Backup(Path(f"{index}-uploads"))
    upload(client, "gym.txt", GYM)
    client.put("/api/groups?file=pay.txt&group=hr").raise_for_status()
    backup.restore()
    built = rag("index", "--index", index)
    assert (built.status, "gym.txt: the uploaded file is missing" in built.out) == (3, True)
    assert [d["kind"] for d in client.get("/api/documents").json()["doubts"]] == [
        "groups",
        "lost_upload",
    ]
    upload(client, "gym.txt", GYM)
    assert seen("hr") == seen("sales") == ["gym.txt"]
    restricted = rag("access", "restrict", "pay.txt", "--group", "hr", "--index", index)
    assert (restricted.out, seen("hr")) == ("pay.txt: only for hr\n", ["gym.txt", "pay.txt"])


@in_a_folder
def test_the_place_of_uploads_is_remembered(server, index, tmp_path, seen):
    upload(server(tmp_path / "up"), "pay.txt", PAY, group="hr")
    for flags in ([], [tmp_path / "other"]):
        assert upload(server(*flags), "pay.txt", POOL + str(flags))["groups"] == ["hr"]
    assert [p.parent.name for p in tmp_path.glob("*/pay.txt")] == ["up"]
    assert upload(server(), "gym.txt", GYM) and (tmp_path / "other/gym.txt").exists()
    shutil.rmtree(index)
    Library(index).index(tmp_path / "other")
    assert (seen(), seen("hr")) == (["gym.txt"], ["gym.txt", "pay.txt"])


# Accounts and the log


def log_a_question(index, id, days_ago=0):
    hour = datetime.now(UTC) - timedelta(days=days_ago)
    entry = LogEntry(id=id, hour=hour, question=id, outcome="none")
    open_question_log(location_of(index)).add(entry)


def logged(index):
    entries = open_question_log(location_of(index)).entries(datetime.fromtimestamp(0, UTC))
    return [entry.id for entry in entries]


def test_the_logs_period_is_kept_and_a_start_that_fails_changes_nothing(
    office, server, index, rag, tmp_path
):
    server(log_days=365)
    log_a_question(index, "old", days_ago=200)
    assert server(log_questions=True).get("/api/me").json()["log"]["days"] == 365
    with socket.create_server(("127.0.0.1", 0)) as busy:
        flags = ["--log-questions", "--log-days", 1, "--uploads", tmp_path / "up"]
        failed = rag("serve", "--port", busy.getsockname()[1], *flags, "--index", index)
    failed.fails_with("cannot listen")
    assert (logged(index), (tmp_path / "up").exists()) == (["old"], False)


@in_a_folder
def test_restored_accounts_bring_back_no_token_and_the_losses_are_named(
    office, server, index, rag, add_user
):
    client = server(log_days=90)
    kept, left, demoted = (add_user(name, "hr") for name in ("kept", "left", "demoted"))
    log_a_question(index, "first")
    backup = Backup(Path(f"{index}-service"))
    rag("users", "remove", "left", "--index", index)
    rag("users", "change", "demoted", "--index", index)
    add_user("new")
    server(log_days=365)
    log_a_question(index, "second")
    backup.restore()
    statuses = [client.get("/api/documents", headers=h).status_code for h in (kept, left, demoted)]
    assert statuses == [200, 401, 401]
    accounts, log = rag("access", "--json", "--index", index).json["restores"]
    assert ("again: new" in accounts, "stopped: demoted, left" in accounts) == (True, True)
    assert ("are lost" in log, open_question_log(index).days_kept()) == (True, 365)
    assert len(open_accounts(index).listed()) == 3


@in_a_folder
def test_an_older_index_stops_no_token_and_reports_no_loss(office, server, index, rag, add_user):
    add_user("left")
    log_a_question(index, "first")
    backup = Backup(index)
    rag("users", "remove", "left", "--index", index)
    new = add_user("new")
    log_a_question(index, "second")
    backup.restore()
    assert server().get("/api/documents", headers=new).status_code == 200
    assert rag("access", "--json", "--index", index).json["restores"] == []


@in_a_folder
def test_an_index_that_is_renamed_alone_says_so_until_the_rest_follows(
    office, index, rag, add_user
):
    add_user("kim")
    log_a_question(index, "first")
    renamed = index.rename(index.with_name("renamed"))
    said = rag("access", "--json", "--index", renamed).json["restores"]
    assert ["-service folder" in line for line in said] == [True, True]
    assert not Path(f"{renamed}-service").exists()
    Path(f"{index}-service").rename(f"{renamed}-service")
    assert rag("access", "--json", "--index", renamed).json["restores"] == []


@pytest.mark.parametrize("index", ["postgres"], indirect=True)
def test_nor_does_a_restored_database_bring_back_a_token(office, index, postgres, rag, add_user):
    token = add_user("left")["Authorization"].split()[1]
    name, admin = index.rpartition("/")[2], postgres.execute
    hang_up = (
        f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
    )
    admin(hang_up)
    admin(f"CREATE DATABASE {name}_backup TEMPLATE {name}")
    rag("users", "remove", "left", "--index", index)
    postgres.drop(index)
    admin(f"ALTER DATABASE {name}_backup RENAME TO {name}")
    assert open_accounts(location_of(index)).holder_of(token) is None
    assert "stopped: left" in rag("access", "--index", index).out


def test_a_copy_that_was_interrupted_goes_on_though_its_source_was_used(
    office, server, index, rag, add_user, tmp_path, monkeypatch
):
    client, target = server(log_days=9), tmp_path / "copy"
    upload(client, "pool.txt", POOL, group="hr")
    add_user("left")
    log_a_question(index, "first")
    with monkeypatch.context() as patch:
        patch.setattr(copying, "content_of", raising(KeyboardInterrupt))
        assert rag("copy", index, target).status == 130
    log_a_question(index, "second")
    rag("users", "remove", "left", "--index", index)
    add_user("new")
    rag("index", "--index", target).fails_with("finish it with: rag copy", 2)
    assert rag("copy", index, target).status == 0
    assert (logged(target), [a.name for a in open_accounts(target).listed()]) == (
        ["first", "second"],
        ["new"],
    )
    listed = [[d.file for d in Library(target, viewer=Viewer(g)).documents()] for g in ([], ["hr"])]
    assert listed == [["gym.txt"], ["gym.txt", "hr/pay.txt", "pool.txt"]]


# Where text goes


@in_a_folder
@pytest.mark.parametrize(
    ("flags", "sees_pay"), [([], False), (["--group", "hr"], True), (["--all-documents"], True)]
)
def test_mcp_offers_restricted_documents_only_when_told(
    office, index, rag, monkeypatch, flags, sees_pay
):
    from mcp import Client

    from tests.support.waiting import awaited

    async def search(server):
        async with Client(server) as client:
            heard.append(str(await client.call_tool("search", {"query": "directors paid gym"})))

    heard = []
    monkeypatch.setattr("mcp.server.MCPServer.run", lambda server: awaited(search(server)))
    said = rag("mcp", *flags, "--index", index).err
    assert ("gym" in heard[0], "900" in heard[0]) == (True, sees_pay)
    assert ("--all-documents" in said) == (not flags)


@in_a_folder
def test_a_result_is_not_written_where_a_build_would_publish_it(office, docs, index, rag):
    write_rules(docs, {"questions.csv": "question\nWhat are directors paid?"})
    asked = rag("ask", "--batch", docs / "questions.csv", "--index", index)
    asked.fails_with("would be indexed", 2)
    assert not list(docs.glob("*answered*"))
