"""The documents that a release indexes. All are fictional.

The two PDFs have the names and clauses that the documented examples and rules.toml rely on.
"""

from collections.abc import Sequence
from pathlib import Path

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

REFUNDS, SHIPPING, HANDBOOK = "환불교환정책.pdf", "배송정책.pdf", "staff/handbook.txt"
OLD_EDITION, NEW_EDITION = "travel-rules.md", "trip-expenses.md"
FORGOTTEN, UPLOAD = "draft.txt", "주차안내.txt"
FORM = "zq47.txt"

_FONT = "HYSMyeongJo-Medium"  # every reader has it, so it is not embedded
_REFUND_PAGES = (
    """\
환불·교환 정책
시행일: 2026년 1월 1일
제3조(청약철회)
① 고객은 단순 변심의 경우 상품 수령일로부터 7일 이내에 청약철회를 할 수 있습니다.
② 포장을 뜯은 화장품은 청약철회를 할 수 없습니다.
제4조(불량·하자)
① 상품 불량·하자로 인한 반품은 상품 수령일로부터 30일 이내에 신청하셔야 합니다.
② 불량 상품의 반품 배송비는 회사가 전액 부담합니다.
③ 상품이 광고 내용과 다른 경우에는 수령일로부터 3개월 이내에 반품을 신청할 수 있습니다.""",
    """\
제7조(교환)
① 색상 또는 사이즈 교환은 상품 수령일로부터 14일 이내에 신청할 수 있으며, 상표가 있어야 합니다.
② 교환은 상품당 1회로 한정합니다.
③ 교환할 상품이 품절된 경우 회사는 고객에게 알린 후 환불합니다.
제8조(주문 취소)
주문 취소는 출고 전에만 할 수 있으며 수수료는 없습니다.""",
    """\
제9조(환불의 방법)
환불이 결제 수단에 반영되는 기간은 다음 표와 같습니다.
결제 수단|환불 방법|반영 기간
신용카드|승인 취소|5영업일
계좌이체|계좌 입금|2영업일""",
)
_SHIPPING_PAGES = (
    """\
배송 정책
제5조(출고)
오후 2시까지 결제한 주문은 그날 출고합니다.
제6조(기상 악화)
태풍이나 폭설이 오면 섬 지역의 배달을 멈춥니다.""",
    """\
제7조(배송지 변경)
배송지 변경은 출고 전에만 할 수 있으며, 주문 내역에서 직접 변경합니다.""",
)
_TEXTS = {
    HANDBOOK: """\
Staff Handbook

Article 1 (Parental leave)
Parental leave lasts 16 weeks.

Article 2 (Animals)
Dogs and cats are not allowed in the office.

Article 3 (Lost equipment)
A stolen laptop must be reported within 24 hours.
""",
    # Neither the titles nor the texts tell that these are editions: only editions.toml does.
    OLD_EDITION: "# Travel Rules\n\n## Hotels\n\nA hotel may cost up to 120 dollars a night.\n",
    NEW_EDITION: "# Trip Expenses\n\n## Hotels\n\nA hotel may cost up to 180 dollars a night.\n",
    "editions.toml": f"""\
["{OLD_EDITION}"]
effective = 2023-03-01
policy = "travel"

["{NEW_EDITION}"]
effective = 2025-03-01
policy = "travel"
""",
    FORM: "Lockers\n\nEmpty your locker every Friday.\n",
    FORGOTTEN: "Draft\n\nEvery employee gets a free bicycle.\n",
}
UPLOAD_TEXT = "주차 안내\n\n제1조(방문 차량)\n방문 차량은 3시간까지 무료로 주차할 수 있습니다.\n"


def write_documents(folder: Path) -> None:
    (folder / HANDBOOK).parent.mkdir(parents=True)
    _write_pdf(folder / REFUNDS, _REFUND_PAGES)
    _write_pdf(folder / SHIPPING, _SHIPPING_PAGES)
    for name, text in _TEXTS.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "staff" / "handbook-copy.txt").write_bytes((folder / HANDBOOK).read_bytes())
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4\nThe rest never arrived.\n")


def _write_pdf(path: Path, pages: Sequence[str]) -> None:
    """A line with bars in it is a row of a ruled table."""
    pdfmetrics.registerFont(UnicodeCIDFont(_FONT))
    canvas = Canvas(str(path), pagesize=(595, 842), invariant=1)
    for page in pages:
        canvas.setFont(_FONT, 10)
        for row, line in enumerate(page.splitlines()):
            y = 700 - 24 * row
            if "|" not in line:
                canvas.drawString(50, y, line)
                continue
            for column, cell in enumerate(line.split("|")):
                canvas.rect(50 + 120 * column, y - 8, 120, 24)
                canvas.drawString(56 + 120 * column, y, cell)
        canvas.showPage()
    canvas.save()
