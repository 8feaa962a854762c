"""Generated rules give their known statements in every format, and the scorer can tell."""

from dataclasses import replace
from itertools import count

import pytest

from scripts.cross_formats.generator import generate
from scripts.cross_formats.measuring import FORMATS, can_make_pdf, measure
from scripts.cross_formats.model import Items
from scripts.cross_formats.scoring import Reading, ReadSentence, reads_as, score


@pytest.mark.parametrize("formats", [FORMATS[:-1], ["pdf"]], ids=["written", "printed"])
def test_no_format_is_misread_in_silence(formats, tmp_path):
    if "pdf" in formats and not can_make_pdf():
        pytest.skip("needs LibreOffice and a Korean font")
    results = measure(range(1, 5), formats, tmp_path)
    silent = [
        f"{file.name}: {miss.fault}; expected {miss.expected}"
        for _, file, found in results
        if found.verdict == "silent"
        for miss in found.misses[:1]
    ]
    assert silent == []
    for suffix in formats:  # doubting everything is no way to pass
        verdicts = [found.verdict for _, file, found in results if file.suffix == f".{suffix}"]
        assert verdicts.count("right") > len(verdicts) / 2


def perfect_reading(document):
    sentences = []

    def add(text, **fields):
        sentences.append(ReadSentence(len(sentences), text, **fields))
        return sentences[-1].number

    for table in document.tables:
        for labels, values in table.rows:
            cells = [("", label) for label in labels]
            cells += [(" ".join(value.headers), value.text) for value in values if value.text]
            add(" ".join(text for _, text in cells), cells=cells)
        for aside in table.asides:
            add(f"{aside.label} {aside.text}")
    for _, lead_in, body in document.articles:
        if isinstance(body, Items):
            numbers = {(): add(lead_in)}
            for text, parents, _ in body.items:
                numbers[*parents, text] = add(text, lead_in=numbers[parents])
    return Reading(sentences)


def opening_with(*features):
    documents = map(generate, count(1))
    return next(d for d in documents if set(features) <= set(d.tables[0].features))


def verdicts(document, reading, kind="table"):
    return [found.verdict for found in score(document, reading) if found.kind == kind]


def test_a_perfect_reading_is_right_and_a_seed_always_gives_the_same_document():
    for seed in range(1, 60):
        document = generate(seed)
        assert document == generate(seed)
        assert {found.verdict for found in score(document, perfect_reading(document))} == {"right"}


def swap_headers(row, _):
    (first, one), (second, other) = row.cells[-2:]
    row.cells[-2:] = [(second, one), (first, other)]


def lose_the_outer_label(row, _):
    row.text = row.text.removeprefix(row.cells.pop(0)[1])


def lose_the_top_header(row, _):
    row.cells[:] = [(header.split()[-1] if header else "", text) for header, text in row.cells]


def take_from_the_next_row(row, following):
    row.cells[-1] = following.cells[-1]


def stand_under_the_next_row(row, following):
    row.context.append(following.cells[0][1])


def fill_a_blank(row, following):
    row.cells += [(header, "0") for header, _ in following.cells if header not in dict(row.cells)]


def lose_a_value(row, _):
    row.cells.pop()


@pytest.mark.parametrize(
    ("feature", "spoil"),
    [
        ("two-level header", swap_headers),
        ("two-level header", lose_the_top_header),
        ("labels merged down", lose_the_outer_label),
        ("nested", lose_the_outer_label),
        ("side by side", take_from_the_next_row),
        ("plain", stand_under_the_next_row),
        ("blank cells", fill_a_blank),
        ("plain", lose_a_value),
    ],
)
def test_a_wrong_row_is_silent_unless_it_has_a_doubt_of_its_own(feature, spoil):
    document = opening_with(feature)
    reading = perfect_reading(document)
    rows = reading.sentences[: len(document.tables[0].rows)]
    row, *_, other = sorted(rows, key=lambda sentence: len(sentence.cells))
    spoil(row, other)
    assert verdicts(document, reading)[0] == "silent"
    other.doubt = "shape"
    reading.notices = [(1, "notices.unsure_shape")]
    assert verdicts(document, reading)[0] == "silent"
    assert verdicts(document, replace(reading, can_doubt=False))[0] == "notice"
    row.doubt = "shape"
    assert verdicts(document, reading)[0] == "notice"


def test_a_doubt_counts_as_a_notice_though_the_reading_is_right():
    document = opening_with("plain")
    reading = perfect_reading(document)
    reading.sentences[0].doubt = "format"
    assert verdicts(document, reading)[:2] == ["notice", "right"]


def test_a_missing_row_needs_a_notice_on_its_own_page():
    document = opening_with("plain")
    sentences = perfect_reading(document).sentences[1:]
    assert verdicts(document, Reading(sentences, [(2, "notices.hidden")]))[0] == "silent"
    assert verdicts(document, Reading(sentences, [(1, "notices.hidden")]))[0] == "notice"


@pytest.mark.parametrize("lead_in", ["none", "the item before"])
def test_an_item_must_reach_its_lead_in_and_no_sibling(lead_in):
    document = generate(1)
    reading = perfect_reading(document)
    last = reading.sentences[-1]
    last.lead_in = None if lead_in == "none" else last.number - 1
    assert verdicts(document, reading, "list")[-1] == "silent"


@pytest.mark.parametrize(
    ("got", "shown", "is_same"),
    [
        ("20 일", "20일", True),
        ("2 0일", "20일", False),
        ("45658", "2025-01-01", False),
        ("주간 7,000원 야간 4,000원", "주간 7,000원\n야간 4,000원", True),
        ("주간7,000원야간4,000원", "주간 7,000원\n야간 4,000원", False),
        ("Teamlead", "Team lead", False),
        ("✓", "✗", False),
    ],
)
def test_a_value_must_read_as_shown(got, shown, is_same):
    assert reads_as(got, shown) is is_same
