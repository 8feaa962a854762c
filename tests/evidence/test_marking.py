"""Which page opens, and what of its text is marked."""

import pytest

from rag.editions.changes import changes_between, edition_in
from rag.errors import NotIndexed, UsageError
from rag.evidence.preview.pages import LONGEST_QUOTE, view_of
from rag.text.strings import find_span
from tests.support import DEFECT_QUESTION
from tests.support.pdfs import write_pdf

AGAIN = "Ask a week before."
HALVES = ("Unused leave is carried over to the next year and", "is paid when the contract ends.")


@pytest.fixture
def view(docs, stored):
    """Sentences 2, 4 and 7 are the same, and 5 crosses the page break."""
    first = ["Leave is 15 days.", AGAIN, "Travel is paid.", AGAIN, HALVES[0]]
    snapshot = stored(write_pdf(docs / "rules.pdf", [first, [HALVES[1], "Meals too.", AGAIN]]))
    return lambda number, quote="", **place: view_of(
        snapshot, snapshot.documents[0], number, quote, "", **place
    )


def marked(view):
    return view.page, view.quote_span and view.text[slice(*view.quote_span)]


def test_the_sentence_chooses_among_equal_words(view):
    second, fourth, seventh = (view(None, AGAIN, sentence=number) for number in (2, 4, 7))
    assert [marked(v) for v in (second, fourth, seventh)] == [(1, AGAIN), (1, AGAIN), (2, AGAIN)]
    assert second.quote_span == view(None, AGAIN).quote_span < fourth.quote_span
    assert fourth == view(None, sentence=4)


def test_each_half_of_a_sentence_opens_its_own_page_and_turning_shows_the_other(view):
    for page, half in enumerate(HALVES, 1):
        assert marked(view(None, half, sentence=5)) == (page, half)
        assert marked(view(page, HALVES[2 - page], sentence=5)) == (page, half)
    assert marked(view(None, " ".join(HALVES), sentence=5)) == (1, HALVES[0])


def test_another_page_gets_no_mark_though_it_has_the_same_words(view):
    other = view(2, AGAIN, sentence=4)
    assert (other.quote_span, other.highlights, other.has_image) == (None, (), True)


def test_a_range_is_marked_on_each_of_its_pages(view):
    assert marked(view(None, sentence=4, last_sentence=6))[1].split()[:2] == ["Ask", "a"]
    assert marked(view(2, sentence=4, last_sentence=6))[1].split()[-2:] == ["Meals", "too."]
    assert len(view(2, sentence=4, last_sentence=6).highlights) == 2


def test_a_part_of_a_sentence_is_marked_in_that_sentence(view):
    part, whole = view(None, "a week", sentence=4), view(None, sentence=4)
    assert part.quote_span == (whole.quote_span[0] + 4, whole.quote_span[0] + 10)


@pytest.mark.parametrize(
    "place",
    [
        *({"sentence": number} for number in (1, 0, -1, 99, 2**63, -(2**70))),
        {"sentence": 1, "last_sentence": 2},
        {"sentence": 1, "last_sentence": -(2**70)},
        {"last_sentence": 2},
    ],
)
def test_numbers_that_do_not_have_the_quote_give_way_to_it(view, place):
    assert marked(view(None, "Meals too.", **place)) == (2, "Meals too.")


def test_what_is_nowhere_opens_the_first_page_unmarked(view):
    for nowhere in (
        view(None, "No such words", sentence=7),
        view(None, "\ud800"),
        view(None, sentence=99),
    ):
        assert (*marked(nowhere), nowhere.highlights) == (1, None, ())
    assert marked(view(2, sentence=7, last_sentence=2**70)) == (2, AGAIN)


def test_limits(view):
    with pytest.raises(NotIndexed, match="pages 1 to 2"):
        view(2**70, sentence=1)
    with pytest.raises(UsageError, match="the limit is 20,000"):
        view(1, "a" * (LONGEST_QUOTE + 1))
    assert find_span("1" * 500_000, "1" * LONGEST_QUOTE) is None


def test_a_changed_file_keeps_its_text_marked_but_shows_no_picture(docs, view):
    assert view(None, sentence=4).highlights
    write_pdf(docs / "rules.pdf", [["Something else."]])
    changed = view(None, sentence=4)
    assert (marked(changed), changed.has_image, changed.highlights) == ((1, AGAIN), False, ())


def test_citations_results_and_headings_name_their_sentences(samples):
    def at(file, **place):
        return marked(samples.read_page(file, **place))

    cited = samples.ask(DEFECT_QUESTION).citations[0]
    assert at(cited.file, sentence=cited.sentence) == (cited.page, cited.quote)
    assert samples.find_quote(cited.quote)[0].sentence == cited.sentence
    heading = samples.outline(cited.file)[2]
    assert at(cited.file, sentence=heading.sentence) == (heading.page, heading.text)
    for result in samples.search(DEFECT_QUESTION):
        place = {"sentence": result.sentence, "last_sentence": result.last_sentence}
        page, text = at(result.file, **place)
        assert page == (result.page or page)
        assert text.split()[-1] in result.text
        assert at(result.file, quote=result.text, **place) == (page, text)


def test_a_likely_clause_names_its_first_and_last_sentence(library, docs):
    for name in ("가", "나"):
        text = f"제1조(목적) {name}의 목적이다.\n\n제2조(휴가) 휴가는 {name}에 따른다. 미리 알린다."
        (docs / f"{name}.txt").write_text(f"{text}\n\n제3조(여비) 실비이다.", encoding="utf-8")
    library.index(docs)
    nearest = library.ask("제2조").nearest
    assert [(result.sentence, result.last_sentence) for result in nearest] == [(3, 5), (3, 5)]


def test_a_change_names_the_sentence_of_its_quote(docs, stored):
    for days in (15, 20):
        text = f"제1조(휴가) 미리 알린다. 휴가는 {days}일로 한다."
        (docs / f"{days}.txt").write_text(text, encoding="utf-8")
    snapshot = stored(*sorted(docs.iterdir()))
    (change,) = changes_between(*(edition_in(snapshot, d) for d in snapshot.documents))
    assert (change.new.sentence, change.new.quote) == (3, "휴가는 20일로 한다.")
    assert set(change.to_dict()["new"]) == {"file", "page", "text"}
