import pypdfium2
import pytest

from rag.documents.blocks import ReadOptions
from rag.documents.read.programs import missing_for_ocr
from rag.text.strings import squash
from tests.support import SAMPLES, SHARED, needs_shared
from tests.support.pdfs import draw_table, needs_ocr, raw_pdf, scan_of, write_pdf
from tests.support.reading import Read

FEES = ["Parking costs 12 dollars a day for every visitor.", "Bicycles may be left in the yard."]


@pytest.fixture
def fees(tmp_path):
    return write_pdf(tmp_path / "source.pdf", [FEES])


@needs_ocr
def test_a_korean_scan_is_answered_and_marked(library, docs):
    scan = scan_of(SAMPLES / "환불교환정책.pdf", turn=1.2, crop=(0, 230, 0, 330))
    library.index(write_pdf(docs / "scan.pdf", [scan]))
    answer = library.ask("불량 상품 반품은 며칠 이내에 신청해야 하나요?")
    assert "30일이내에" in squash(answer.answer)
    assert (answer.citations[0].page, answer.citations[0].ocr) == (1, True)
    assert "OCR" in str(answer)
    assert library.documents()[0].ocr_pages == (1,)


@needs_ocr
@pytest.mark.parametrize("options", [{"turn": 90}, {"turn": 180}, {"stamp": "Filed 01/02 Page 1"}])
def test_turned_and_stamped_scans(tmp_path, fees, options):
    read = Read(write_pdf(tmp_path / "scan.pdf", [scan_of(fees, **options)]))
    assert read.texts[-2:] == FEES


@needs_ocr
def test_a_scanned_table_keeps_its_headers(tmp_path):
    table = [["Grade", "Hotel", "Meals"], ["Manager", "120", "35"], ["Clerk", "60", "20"]]
    source = write_pdf(tmp_path / "source.pdf", [lambda canvas: draw_table(canvas, table)])
    read = Read(write_pdf(tmp_path / "scan.pdf", [scan_of(source, turn=-0.8)]))
    assert read.rows[0].headed_cells == "Grade: Manager | Hotel: 120 | Meals: 35"


@needs_ocr
def test_ocr_is_cached(tmp_path, fees, monkeypatch):
    scan, options = (
        write_pdf(tmp_path / "scan.pdf", [scan_of(fees)]),
        ReadOptions((), str(tmp_path)),
    )
    first = Read(scan, options)
    monkeypatch.delattr("rag.documents.read.pdf.ocr._read")
    assert Read(scan, options).sentences == first.sentences != []


def test_without_ocr_pages_are_listed_with_the_command(rag, docs, index, fees, monkeypatch):
    write_pdf(docs / "scan.pdf", [scan_of(fees)])
    with monkeypatch.context() as without_tesseract:
        without_tesseract.setenv("PATH", "")
        rag("index", docs, "--index", index).fails_with("scan.pdf: no text was found: a picture")
        write_pdf(docs / "mixed.pdf", [["The gym opens at dawn."], scan_of(fees)])
        outcome = rag("index", docs, "--index", index)
    assert outcome.status == 3
    assert "not read: mixed.pdf p. 2: a picture, which needs OCR: " in outcome.out
    assert "apt install tesseract-ocr" in outcome.out
    if not missing_for_ocr():  # once it is installed, a plain refresh reads them
        report = rag("index", "--index", index, "--json").json
        assert (report["added"], report["changed"]) == (["scan.pdf"], ["mixed.pdf"])


@pytest.mark.parametrize("missing", [None, "needs OCR"])
def test_junk_is_never_quoted(tmp_path, monkeypatch, missing):
    monkeypatch.setattr(
        "rag.documents.read.pdf.reader.missing_ocr", lambda: missing or missing_for_ocr()
    )
    names = "".join(f"/uniE0{code:02X}" for code in range(32, 127))
    font = f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[32{names}]>>>>"
    read = Read(raw_pdf(tmp_path / "a.pdf", font, f"BT /F 12 Tf 60 600 Td ({FEES[0]}) Tj ET"))
    assert (read.texts, read.pages[0].notices[0][:12]) == ([], "garbled text")


@needs_shared
@needs_ocr
@pytest.mark.parametrize(("name", "page"), [("afe620b9", 1), ("3276a5b9", 11)])
def test_real_junk_and_a_real_stamped_scan(tmp_path, name, page):
    (source,) = (SHARED / "sets/mmlongbench/docs").glob(f"{name}*")
    with pypdfium2.PdfDocument(source) as whole, pypdfium2.PdfDocument.new() as single:
        single.import_pages(whole, [page - 1])
        single.save(tmp_path / "page.pdf")
    (read,) = Read(tmp_path / "page.pdf").pages
    assert read.ocr
    assert read.text.lower().count("the ") >= 2
