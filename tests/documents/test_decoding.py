"""Text reads rightly in the encodings that people save it in, or is refused."""

import pytest

from rag.errors import DocumentError
from rag.text.decoding import as_text, decode, decode_line

BOXES = "┌────┬──────┐\n" + "│구분│1,000원│\n├────┼──────┤\n" * 20
ONE_KOREAN_CELL = "O0001,1000,ok\n" * 300 + "O0002,5,반품\n" + "O0003,1000,ok\n" * 300
KOREAN = [
    "환불\r\n",
    'groups = ["인사"]\n',
    "1.25%(1분기)→2.5%(2분기)\n",
    "Refund (환불) takes 5 days.",
    "勤勞者의 年次 有給休暇는 十五日로 한다.",
    BOXES,
    ONE_KOREAN_CELL,
]
JAPANESE = "返品は商品到着後七日以内にお願いします。"


@pytest.mark.parametrize("text", KOREAN, ids=range(len(KOREAN)))
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp949"]
)
def test_korean(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["£25", "It’s “final”: €10", "größere Änderungen", "devolução"])
def test_western(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp949"])
def test_padding_is_dropped(encoding):
    assert decode("환불 규정\n".encode(encoding) + b"\0" * 512) == "환불 규정\n"


@pytest.mark.parametrize(
    "data",
    [
        ("Refunds take ten days. " * 50 + "It’s the customer’").encode()[:-1],
        ("Refunds take ten days. " * 50 + "환불 규정").encode("cp949")[:-1],
        "환불은 열흘 안에 한다".encode("utf-16")[:-1],
        "환불 규정 ".encode() + "환불 규정".encode("cp949"),
        JAPANESE.encode("shift_jis"),
        "员工每年享有十五天带薪年假。".encode("gbk"),
        bytes(range(256)),
    ],
    ids=["cut UTF-8", "cut CP949", "cut UTF-16", "mixed", "Japanese", "Chinese", "binary"],
)
def test_what_would_be_misread_is_refused(data):
    with pytest.raises(DocumentError, match="save it as UTF-8"):
        decode(data)


def test_a_name_or_a_line_is_never_refused():
    assert as_text("똠방.txt".encode("cp949").decode("utf-8", "surrogateescape")) == "똠방.txt"
    assert decode_line("환불 규정".encode("cp949")[:-1]) == "환불 규\ufffd"
