"""What rag/store/protocol.py promises, on every kind of store, and through nothing else."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from pathlib import Path
from random import Random

import pytest

from rag import Viewer
from rag.documents.content import Facts, Span
from rag.errors import BuildOver, DocumentError, IndexBusy, NoIndex, StoreError, UsageError
from rag.location import location_of
from rag.messages import Note
from rag.models.embedders import EmbedderId
from rag.store.opening import open_records, open_store
from rag.store.stored import FileState, Filter, LeftOutFile, digest_of
from tests.support.stored import EMBEDDER, document, embed, fill, page, passage, sentence, vector

ANY = Filter()
NOTICES = (Note("notices.hidden"), Note("notices.no_text"))
OTHER_EMBEDDER = EmbedderId("other", "2")


def texts(snapshot, scores):
    return [found.text for found in snapshot.passages(list(scores))]


def by_keywords(snapshot, words, limit=10, among=ANY):
    return texts(snapshot, snapshot.by_keywords(words.split(), limit, among))


def by_vector(snapshot, words, limit=10, among=ANY):
    return texts(snapshot, snapshot.by_vector(vector(words), limit, among))


def names(catalogue):
    return [stored.name for stored in catalogue.documents]


def test_there_is_no_index_until_a_writer_makes_one(store):
    with pytest.raises(NoIndex, match="rag index"), store.snapshot(may_be_empty=True):
        pass
    assert not store.exists()
    with store.writer() as writer:
        assert (writer.manifest.passages, names(writer)) == (0, [])
    assert store.exists()
    with pytest.raises(NoIndex), store.snapshot():
        pass
    with store.snapshot(may_be_empty=True) as snapshot:
        assert by_keywords(snapshot, "gym") == by_vector(snapshot, "gym") == []


class TestContent:
    HEADING = sentence(0, "제4조(여비)", path=["제4조(여비)"], kind="heading")
    CROSSING = sentence(
        1,
        "여비는 실비로 준다.",
        path=["제4조(여비)"],
        spans=[Span(1, 8, 11, "여비는"), Span(2, 0, 7, "실비로 준다.")],
    )
    ROW = sentence(
        2, "과장 80", page=2, kind="row", lead_in=1, cells=[("직급", "과장")], caption="(천원)"
    )
    PAGES = (
        page(1, "제4조(여비)\n여비는", printed="i"),
        page(2, "실비로 준다.\n과장 80", ocr=True),
        page(3, "", notices=NOTICES),
    )

    @pytest.fixture
    def snapshot(self, store, location):
        passages = [passage(self.HEADING, self.CROSSING), passage(self.ROW)]
        facts = Facts(title="여비규정", effective="2025-03-01", date_source="text")
        travel = document("여비 규정.pdf", content=[*passages, *self.PAGES], facts=facts)
        fill(store, document("휴가.pdf", "휴가는 실비로 준다."), travel, document("힣.pdf", "끝"))
        with open_store(location).snapshot() as snapshot:
            self.travel = snapshot.documents[0]
            yield snapshot

    def test_documents_come_by_name_with_their_facts(self, snapshot):
        travel = self.travel
        assert names(snapshot) == ["여비 규정.pdf", "휴가.pdf", "힣.pdf"]
        assert (travel.path, travel.pages, travel.paged) == (
            Path("/policies/여비 규정.pdf"),
            3,
            True,
        )
        assert travel.state == ("여비 규정.pdf", "digest", "1")
        assert (travel.facts.title, travel.effective) == ("여비규정", date(2025, 3, 1))
        assert snapshot.manifest.passages == 4

    def test_pages_come_back_whole(self, snapshot):
        assert [snapshot.page(self.travel.id, n) for n in range(5)] == [None, *self.PAGES, None]
        assert snapshot.flagged_pages() == [
            (self.travel, 2, True, ()),
            (self.travel, 3, False, NOTICES),
        ]
        for stored in (snapshot.page(self.travel.id, 3), snapshot.flagged_pages()[1]):
            assert [notice.code for notice in stored.notices] == [n.code for n in NOTICES]

    def test_sentences_come_by_number_page_and_label(self, snapshot):
        travel = self.travel.id
        assert snapshot.sentences(travel, -5, 99) == [self.HEADING, self.CROSSING, self.ROW]
        assert snapshot.sentences(travel, 1, 1) == [self.CROSSING]
        assert snapshot.sentences_on(travel, 1) == [self.HEADING, self.CROSSING]
        assert snapshot.sentences_on(travel, 2) == [self.CROSSING, self.ROW]
        assert snapshot.openings(travel, "제4조") == [self.HEADING]
        assert snapshot.openings(snapshot.documents[1].id, "제4조") == []

    def test_passages_follow_from_a_sentence_within_its_document(self, snapshot):
        first, second = snapshot.passages_from(self.travel.id, 1, 9)
        assert (first.first_sentence, first.last_sentence, first.section) == (0, 1, "제4조(여비)")
        assert (second.headed_text, second.page) == ("Rules\n과장 80", 2)
        assert snapshot.passages_from(self.travel.id, 2, 9) == [second]
        assert snapshot.passages_from(self.travel.id, 0, 1) == [first]
        assert snapshot.passages([second.id, 10**9, first.id]) == [second, first]

    def test_pages_are_found_by_their_text_whatever_its_spacing(self, snapshot):
        def holding(text, limit=9, among=ANY):
            return {(d.name, number) for d, number in snapshot.pages_holding(text, limit, among)}

        travel, leave = {("여비 규정.pdf", 2)}, {("휴가.pdf", 1)}
        assert holding("실비로준다") == travel | leave
        assert holding("준다.과장") == holding("실비로", among=Filter.within(self.travel)) == travel
        assert holding("실비로", among=Filter(without=frozenset([self.travel.id]))) == leave
        assert len(holding("실비로", limit=1)) == 1
        assert holding("%") == holding("실_로") == set()


class TestSearch:
    def test_keywords_rank_by_bm25(self, store):
        common = [f"fee for room {number}" for number in range(8)]
        fill(store, document("a.pdf", "gym hours are long and so is this", "gym hours", *common))
        with store.snapshot() as snapshot:
            scores = snapshot.by_keywords(["gym", "fee", "gym"], 3, ANY)
            # A rare term outweighs a common one, and a short passage a long one.
            assert texts(snapshot, scores)[:2] == ["gym hours", "gym hours are long and so is this"]
            assert len(scores) == 3
            assert sorted(scores.values(), reverse=True) == list(scores.values())
            assert min(scores.values()) > 0
            assert len(by_keywords(snapshot, "rules", 99)) == 10  # the heading's terms count
            assert by_keywords(snapshot, "") == by_keywords(snapshot, "absent") == []

    @pytest.mark.parametrize("term", ['"', "gy*", "OR", "NOT", "text:absent", "'; --", "a&b|!c"])
    def test_a_term_is_never_syntax(self, store, term):
        fill(store, document("a.pdf", "gym hours", "pool hours"))
        with store.snapshot() as snapshot:
            assert by_keywords(snapshot, f"pool {term}") == ["pool hours"]

    def test_phrases_are_terms_in_a_row(self, store):
        fill(store, document("a.pdf", "hours gym", "gym hours", "gym hours fee"))
        with store.snapshot() as snapshot:

            def holding(*phrases, limit=9, among=ANY):
                return texts(snapshot, snapshot.holding([p.split() for p in phrases], limit, among))

            assert holding("gym hours") == ["gym hours", "gym hours fee"]
            assert holding("gym hours", limit=1) == ["gym hours"]
            assert holding("gym hours", "fee", "rules") == ["gym hours fee"]
            assert holding() == holding("") == holding("gym", among=Filter(frozenset())) == []

    def test_vectors_rank_by_inner_product(self, store):
        fill(store, document("a.pdf", "parking fee", "gym hours", "pool hours"))
        with store.snapshot() as snapshot:
            scores = snapshot.by_vector(vector("gym hours"), 2, ANY)
            assert texts(snapshot, scores) == ["gym hours", "pool hours"]
            assert list(scores.values()) == pytest.approx([1, 0.5], abs=0.01)

    def test_any_filter_applies_before_the_limit(self, store):
        random = Random(0)
        for round_ in range(3):  # so that ids are in no order, and have gaps
            chosen = random.sample(range(12), 12 if round_ == 0 else 5)
            fill(store, *(document(f"{n}.pdf", f"gym {n}", f"gym fee {n}") for n in chosen))
        with store.snapshot() as snapshot:
            ids = [stored.id for stored in snapshot.documents]
            for size in [None, None, 0, 1, 1, 2, 3, 7, 12]:
                only = None if size is None else frozenset([*random.sample(ids, size), 10**6])
                among = Filter(only, frozenset(random.sample(ids, random.choice([0, 1, 11]))))
                allowed = 2 * sum(1 for id_ in ids if among.allows(id_))
                for limit in (2, 99):
                    for scores in (
                        snapshot.by_keywords(["gym"], limit, among),
                        snapshot.by_vector(vector("gym"), limit, among),
                    ):
                        found = snapshot.passages(list(scores))
                        assert len(found) == min(limit, allowed)
                        assert all(among.allows(each.document.id) for each in found)


class TestWriting:
    def test_a_document_replaces_the_one_from_its_path_and_no_id_returns(self, store):
        fill(store, document("a.pdf", "gym at six", "pool at nine"))
        with store.writer() as writer:
            old = writer.unembedded(OTHER_EMBEDDER)
            writer.put(document("a.pdf", "gym at seven"))
            assert writer.passages(old) == []
        with store.snapshot() as snapshot:
            (stored,) = snapshot.documents
            assert (stored.pages, snapshot.manifest.passages) == (1, 1)
            assert by_keywords(snapshot, "gym pool") == ["gym at seven"]

    def test_a_removed_document_leaves_nothing(self, store):
        scan = [page(1, "gym", ocr=True), passage(sentence(0, "gym"))]
        fill(store, document("a.pdf", content=scan), document("b.pdf", "pool"))
        with store.writer() as writer:
            gone = writer.documents[0]
            writer.remove([gone.path, Path("/never/indexed.pdf")])
        with store.snapshot() as snapshot:
            assert (names(snapshot), snapshot.manifest.passages) == (["b.pdf"], 1)
            assert by_keywords(snapshot, "gym pool") == by_vector(snapshot, "gym") == ["pool"]
            assert snapshot.flagged_pages() == snapshot.sentences(gone.id, 0, 9) == []
            assert snapshot.pages_holding("gym", 9, ANY) == []

    def test_a_put_that_fails_changes_nothing(self, store):
        def cut_short():
            yield from document("a.pdf", "half").content
            raise KeyboardInterrupt

        fill(store, document("a.pdf", "gym", "pool"))
        with store.writer() as writer:
            with pytest.raises(KeyboardInterrupt):
                writer.put(document("a.pdf", content=cut_short()))
            assert writer.is_published(EMBEDDER)
            writer.put(document("b.pdf", "sauna"))
        with store.snapshot() as snapshot:
            assert sorted(by_keywords(snapshot, "gym pool half sauna")) == ["gym", "pool", "sauna"]
            assert snapshot.manifest.passages == 3

    def test_a_snapshot_never_changes_and_the_next_is_current(self, store):
        fill(store, document("a.pdf", "gym at six"))
        with store.snapshot() as before:
            fill(store, document("a.pdf", "gym at seven"), document("b.pdf", "pool"))
            with store.snapshot() as after:
                assert names(after) == ["a.pdf", "b.pdf"]
                assert by_vector(after, "gym", 1) == ["gym at seven"]
                assert after.manifest.revision != before.manifest.revision
            assert names(before) == ["a.pdf"]
            assert by_keywords(before, "gym") == by_vector(before, "gym") == ["gym at six"]

    def test_threads_share_a_store_while_it_is_written(self, store):
        def count(_):
            with store.snapshot() as snapshot:
                return len(snapshot.documents), len(by_keywords(snapshot, "gym", 99)) / 2

        fill(store, document("0.pdf", "gym a", "gym b"))
        with ThreadPoolExecutor(4) as pool:
            counts = pool.map(count, range(60))
            fill(store, *(document(f"{n}.pdf", "gym a", "gym b") for n in range(1, 20)))
            assert all(documents == pairs for documents, pairs in counts)

    def test_one_writer_at_a_time(self, store, location):
        with store.writer(), pytest.raises(IndexBusy), open_store(location).writer():
            pass
        with open_store(location).writer() as writer:
            assert names(writer) == []

    def test_what_is_remembered_dates_the_documents(self, store):
        new = document("a_20200101.pdf", "gym")
        fill(store, new)
        stated = {str(new.path): {"effective": "2024-05-01", "policy": "house"}}
        words = {"/a/glossary.csv": {"헬스": ["체력단련실", "gym"]}}
        with store.writer() as writer:
            assert writer.documents[0].date_source == "file name"
            writer.remember(
                paths=["/b", "/a"],
                excluded=["/a/x"],
                stated=stated,
                glossaries=words,
                embedder=EMBEDDER,
            )
        with store.snapshot() as snapshot:
            manifest, (stored,) = snapshot.manifest, snapshot.documents
        assert (manifest.paths, manifest.excluded) == (["/b", "/a"], ["/a/x"])
        assert (manifest.stated, manifest.glossaries) == (stated, words)
        assert (stored.effective_date, stored.policy) == ("2024-05-01", "house")

    def test_the_files_left_out_are_replaced_as_a_whole(self, store):
        copy = LeftOutFile(Path("/z.pdf"), FileState("z.pdf", "d", "1"), copy_of="a.pdf")
        reason = Note("store.file_unreadable", cause=Note("common.EACCES"))
        empty = LeftOutFile(Path("/빈.pdf"), FileState("빈.pdf", None, ""), reason)
        with store.writer() as writer:
            writer.save_left_out([copy._replace(path=Path("/earlier.pdf"))])
            writer.save_left_out([empty, copy])
        with store.snapshot(may_be_empty=True) as snapshot:
            assert snapshot.left_out() == [empty, copy]
            assert snapshot.left_out()[0].reason.text("ko") == reason.text("ko") != reason

    def test_a_rebuild_forgets_what_was_done_and_answers_meanwhile(self, store):
        fill(store, document("a.pdf", "gym", "pool"))
        with store.writer(rebuild=True) as writer:
            assert writer.documents[0].reader != "1"
            assert (len(writer.unembedded(EMBEDDER)), writer.is_published(EMBEDDER)) == (2, False)
            with store.snapshot() as snapshot:
                assert by_keywords(snapshot, "gym") == ["gym"]


class TestVectors:
    def test_a_text_is_embedded_once_whichever_passages_hold_it(self, store):
        with store.writer() as writer:
            writer.put(document("a.pdf", "gym", "pool", "gym"))
            assert (writer.vector_width(EMBEDDER), embed(writer)) == (0, 2)
            assert writer.vector_width(EMBEDDER) == vector("gym").shape[1]
            writer.put(document("a.pdf", "gym", "gym", "sauna"))
            assert embed(writer) == 1
            writer.publish(EMBEDDER, complete=True)
        with store.snapshot() as snapshot:
            assert by_vector(snapshot, "gym") == ["gym", "gym", "sauna"]

    def test_search_uses_what_is_published_and_says_how_much_that_is(self, store):
        def searchable():
            with store.snapshot() as snapshot:
                return snapshot.embedded_share, len(by_vector(snapshot, "gym"))

        with store.writer() as writer:
            writer.put(document("a.pdf", "gym", "pool", "sauna", "lobby"))
            embed(writer, most=1)
            assert searchable() == (0, 0)
            writer.publish(EMBEDDER, complete=False)
            assert (searchable(), writer.is_published(EMBEDDER)) == ((0.25, 1), False)
            embed(writer)
            writer.publish(EMBEDDER, complete=True)
            assert (searchable(), writer.is_published(EMBEDDER)) == ((1, 4), True)
            writer.put(document("b.pdf", "roof"))
            assert (searchable(), writer.is_published(EMBEDDER)) == ((0.8, 4), False)

    def test_another_embedder_takes_over_only_by_publishing(self, store):
        told = {"paths": [], "excluded": [], "stated": {}, "glossaries": {}}
        with store.writer() as writer:
            writer.remember(**told, embedder=OTHER_EMBEDDER)
            assert (writer.manifest.embedder, writer.manifest.dimension) == (OTHER_EMBEDDER, 0)
        fill(store, document("a.pdf", "gym"))
        with store.writer() as writer:
            writer.remember(**told, embedder=OTHER_EMBEDDER)
            writer.add_vectors(OTHER_EMBEDDER, writer.unembedded(OTHER_EMBEDDER), vector("")[:, :8])
            assert writer.manifest.embedder == EMBEDDER
            assert not writer.is_published(OTHER_EMBEDDER)
            writer.publish(OTHER_EMBEDDER, complete=True)
            assert (writer.manifest.embedder, writer.manifest.dimension) == (OTHER_EMBEDDER, 8)
            assert writer.vector_width(EMBEDDER) == 0


def test_a_cited_file_is_given_as_it_was_indexed_or_said_not_to_be(store, tmp_path):
    path = tmp_path / "a.pdf"
    path.write_bytes(b"as indexed")
    fill(store, document("a.pdf", "gym", path=path, digest=digest_of(path)))
    with store.snapshot() as snapshot:
        (stored,) = snapshot.documents

        def given():
            with snapshot.open_file(stored) as file:
                return file.read()

        assert (snapshot.file_change(stored), given()) == (None, b"as indexed")
        # A store that keeps its own copy may go on giving that.
        for harm, change in [(lambda: path.write_bytes(b"x"), "changed"), (path.unlink, "missing")]:
            harm()
            assert snapshot.file_change(stored) == change or given() == b"as indexed"


class TestFilesAndWorkers:
    @pytest.fixture
    def file(self, store, tmp_path):
        fill(store, document("a.pdf", "gym"))
        (path := tmp_path / "b.txt").write_bytes(b"pool")
        return path

    def test_its_address_opens_it_from_any_folder(self, location, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        store = open_store(Path("relative") if isinstance(location, Path) else location)
        fill(store, document("a.pdf", "gym"))
        address = store.address
        monkeypatch.chdir(tmp_path.parent)
        assert address == str(location) or open_store(location_of(address)).exists()

    def test_kept_bytes_are_fetched_and_cited_until_no_document_needs_them(
        self, store, file, tmp_path
    ):
        digest, fetched = digest_of(file), tmp_path / "fetched"
        elsewhere = document("b.txt", "pool", digest=digest)
        with store.writer() as writer:
            store.keep_file(file, digest, unless_at=[file, elsewhere.path])
            writer.put(elsewhere)
        file.unlink()
        store.fetch_file(digest, fetched)
        with store.snapshot() as snapshot, snapshot.open_file(snapshot.documents[1]) as cited:
            assert cited.read() == fetched.read_bytes() == b"pool"
        with store.writer() as writer:
            writer.remove([elsewhere.path])
        with pytest.raises(DocumentError):
            store.fetch_file(digest, fetched)

    def test_a_build_can_do_without_the_disk_only_under_a_held_root(self, store, file, tmp_path):
        digest, spare = digest_of(file), tmp_path / "spare.txt"
        assert store.file_to_read(file, digest, spare).read_bytes() == b"pool"
        file.unlink()
        spare.unlink(missing_ok=True)
        is_held = tmp_path in store.held_roots([tmp_path])
        assert store.file_to_read(file, digest, spare).exists() == is_held

    def test_what_this_machine_indexed_was_not_indexed_elsewhere(self, store, file, tmp_path):
        unknown = Path("/another/machine")
        store.access.save({}, now_ours=[tmp_path])
        held = [unknown] if unknown in store.held_roots([unknown]) else []
        assert store.indexed_elsewhere([tmp_path, unknown]) == held

    def test_it_takes_workers_or_says_that_it_cannot(self, store, file):
        assert store.jobs.workers() == []
        with store.writer() as writer:
            if store.jobs.counts() is None:
                for call in (store.jobs.check_attendable, lambda: store.assisting(writer.build)):
                    with pytest.raises(UsageError, match="workers need a database"):
                        call()
                return
            store.jobs.check_attendable()
            with store.assisting(writer.build) as assistant:
                assistant.put(document("b.pdf", "pool"))
            assert (store.jobs.counts(), names(writer)) == ((0, 0, 0), ["a.pdf", "b.pdf"])
        with store.assisting(writer.build) as late, pytest.raises(BuildOver):
            late.put(document("c.pdf", "sauna"))


class TestUploads:
    @pytest.fixture
    def uploads(self, store):
        fill(store, document("a.pdf", "gym"))
        return store.uploads()

    def receive(self, store, uploads, content, *, is_refused=False):
        """As a server does it, with the writer standing in for the build."""
        upload, part = uploads.folders[0] / "pool.txt", uploads.new_part()
        part.write_bytes(content)
        with suppress(DocumentError), uploads.receiving(upload, part) as file:
            assert file.read_bytes() == content
            if is_refused:
                raise DocumentError(Note("store.file_changed"))
            with store.writer() as writer:
                store.keep_file(file, digest_of(file), unless_at=[upload])
                writer.put(document("pool.txt", "pool", path=upload, digest=digest_of(file)))
        return upload, part

    def test_one_change_at_a_time_with_its_progress(self, uploads):
        with uploads.changing():
            uploads.report(("reading", 1, 2))
            assert uploads.progress() == ("reading", 1, 2)
            with pytest.raises(IndexBusy), uploads.changing():
                pass
        assert uploads.progress() is None
        with uploads.changing():
            assert uploads.progress() is None

    def test_a_refused_upload_leaves_the_earlier_one(self, store, uploads):
        upload, _ = self.receive(store, uploads, b"first")
        _, part = self.receive(store, uploads, b"second", is_refused=True)
        assert (uploads.folders, part.read_bytes()) == ([uploads.default_folder], b"second")
        with store.snapshot() as snapshot, snapshot.open_file(snapshot.documents[1]) as file:
            assert file.read() == b"first"
            assert uploads.digest_at(upload) == snapshot.documents[1].digest

    def test_a_deleted_upload_is_gone_and_no_build_finds_it_again(self, store, uploads):
        upload, _ = self.receive(store, uploads, b"first")
        with store.writer() as writer:
            writer.remove([upload])
            uploads.delete(upload)
            assert uploads.unindexed_folders(writer.manifest) == []
        assert uploads.digest_at(upload) is None


class TestDeskRecords:
    def test_they_are_found_by_any_field_oldest_first(self, records):
        assert not records.exists()
        refund = records.add("C1", "refund", "O1", "defect", "pending")
        ticket = records.add("C2", "ticket", None, "'; 상담 요청", "received")
        approved = records.decide(refund, "approved", "확인함")
        assert (approved.status, approved.note, bool(approved.decided)) == (
            "approved",
            "확인함",
            True,
        )
        assert records.find() == [approved, ticket]
        assert records.find(customer="C2", kind="ticket") == records.find(id=ticket.id) == [ticket]
        assert (records.find(status="pending"), records.exists()) == ([], True)

    def test_a_failed_transaction_saves_nothing(self, records):
        with pytest.raises(ZeroDivisionError), records.transaction():
            records.add("C1", "cancel", "O1", "", "pending")
            raise ZeroDivisionError
        assert records.find() == []

    def test_no_writer_comes_between_looking_and_adding(self, records):
        def add_once(_):
            with records.transaction():
                if not records.find(order_id="O1"):
                    records.add("C1", "cancel", "O1", "", "pending")

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(add_once, range(16)))
        assert len(records.find()) == 1

    def test_a_place_that_cannot_be_looked_at_is_one_line(self, tmp_path):
        with pytest.raises(StoreError, match="too long"):
            open_records(tmp_path / ("x" * 300)).exists()


def test_a_viewers_snapshot_holds_and_ranks_only_what_they_may_see(store, tmp_path):
    (tmp_path / "board").mkdir()
    (tmp_path / "board/access.toml").write_text('groups = ["board"]')
    for name in ("board/pay.txt", "gym.txt"):
        (tmp_path / name).touch()
    secret = document("pay.txt", *["gym gym gym"] * 20, path=tmp_path / "board/pay.txt", digest="1")
    fill(store, secret, document("gym.txt", "the gym opens", path=tmp_path / "gym.txt"))
    with store.writer() as writer:
        writer.remember(paths=[str(tmp_path)], excluded=[], stated={}, glossaries={}, embedder=None)
    with store.snapshot() as whole:
        hidden, ids = whole.documents[1], list(whole.by_keywords(["gym"], 99, ANY))
    with store.snapshot(Viewer(["board"])) as snapshot:
        assert names(snapshot) == ["gym.txt", "pay.txt"]
    with store.snapshot(Viewer(["staff"])) as snapshot:
        assert (names(snapshot), len(snapshot.unrestricted.documents)) == (["gym.txt"], 2)
        assert (
            by_keywords(snapshot, "gym", 1)
            == by_vector(snapshot, "gym gym gym", 1)
            == ["the gym opens"]
        )
        assert (
            texts(snapshot, ids)
            == texts(snapshot, snapshot.holding([["gym"]], 1, ANY))
            == ["the gym opens"]
        )
        assert by_keywords(snapshot, "gym", among=Filter.within(hidden)) == []
        assert (
            snapshot.pages_holding("gymgym", 9, ANY)
            == snapshot.passages_from(hidden.id, 0, 9)
            == []
        )
        assert snapshot.sentences(hidden.id, 0, 9) == snapshot.sentences_on(hidden.id, 1) == []
        assert (snapshot.page(hidden.id, 1), snapshot.file_change(hidden)) == (None, "missing")
