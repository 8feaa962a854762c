"""Why a sentence was not confirmed, with the figures and quotes that the check gave."""

from rag.serve.page_wording.rewording import PageText, Rewordings, reworded

_UNCONFIRMED = PageText(
    "문서에서 확인되지 않았습니다. 원문과 비교해 주세요.",
    "The documents do not confirm this. Compare it with the source.",
)

# Those that quote a whole sentence come first, since that may hold the words of any other.
REASONS: Rewordings = [
    (
        ['the evidence says otherwise: "{quote}"'],
        PageText("문서의 내용은 다릅니다: “{quote}”", "The document says otherwise: “{quote}”"),
    ),
    (
        ['this does not follow from "{quote}"'],
        PageText(
            "다음 문장만으로는 그렇게 볼 수 없습니다: “{quote}”",
            "This does not follow from “{quote}”",
        ),
    ),
    (
        ['another sentence fits the subject better: "{quote}"'],
        PageText(
            "이 경우에 더 맞는 문장이 따로 있습니다: “{quote}”",
            "Another sentence fits this case better: “{quote}”",
        ),
    ),
    (
        ['the row has several lines, and "{cell}" does not say which are meant'],
        PageText(
            "표의 한 행에 여러 줄이 있어, “{cell}” 표시가 어느 줄의 것인지 알 수 없습니다.",
            "The table's row has several lines, and “{cell}” does not say which are meant.",
        ),
    ),
    (
        ["the second judge objects.{why}"],
        PageText(
            "언어 모델이 다시 검토한 결과 문서와 맞지 않습니다.{why}",
            "The language model, as a second judge, objects.{why}",
        ),
    ),
    (
        ["the second judge gave no verdict"],
        PageText(
            "언어 모델이 다시 검토했지만 판정을 내리지 못했습니다.",
            "The language model, as a second judge, gave no verdict.",
        ),
    ),
    (
        ["the evidence says the opposite"],
        PageText("문서에는 반대로 적혀 있습니다.", "The document says the opposite."),
    ),
    (
        ["the evidence does not say all of this: it lacks {words}"],
        PageText(
            "문서에 없는 내용이 들어 있습니다: {words}",
            "The document does not say all of this. It lacks: {words}",
        ),
    ),
    (
        ["the evidence does not speak of this"],
        PageText("문서는 이 내용을 다루지 않습니다.", "The document does not speak of this."),
    ),
    (
        ["the evidence does not speak of {words}"],
        PageText(
            "문서가 다루지 않는 내용입니다: {words}", "The document does not speak of: {words}"
        ),
    ),
    (
        ['the evidence says "{theirs}" of {figure}, not "{own}"'],
        PageText(
            "{figure}에 대한 문서의 표현은 “{theirs}”입니다. “{own}”의 뜻과 다릅니다.",
            "Of {figure} the document says “{theirs}”, not “{own}”.",
        ),
    ),
    (
        ['the evidence says "{theirs}", not "{own}"'],
        PageText(
            "문서의 표현은 “{theirs}”입니다. “{own}”의 뜻과 다릅니다.",
            "The document says “{theirs}”, not “{own}”.",
        ),
    ),
    (
        ['"{figure}" is not in the evidence, which says {others}'],
        PageText(
            "문서에 없는 수치입니다: “{figure}”. 문서에 적힌 것은 {others}입니다.",
            "“{figure}” is not in the document, which says {others}.",
        ),
    ),
    (
        ['"{figure}" is not in the evidence'],
        PageText("문서에 없는 수치입니다: “{figure}”", "“{figure}” is not in the document."),
    ),
    (
        ['"{figure}" comes from the question, not from the evidence'],
        PageText(
            "문서가 아니라 질문에 나온 수치입니다: “{figure}”",
            "“{figure}” comes from the question, not from the document.",
        ),
    ),
    (
        ['{figure} belongs to "{own}"; for "{theirs}" the document says {other}'],
        PageText(
            "{figure}의 적용 대상은 “{own}”입니다. “{theirs}”의 경우 문서에 적힌 것은 "
            "{other}입니다.",
            "{figure} belongs to “{own}”. For “{theirs}” the document says {other}.",
        ),
    ),
    (
        ['{figure} is only the {} end of "{whole}"; give the whole range'],
        PageText(
            "문서에 적힌 범위는 “{whole}”입니다. 그 한쪽 끝인 {figure}만 말하고 있습니다.",
            "{figure} is only one end of the document's range, “{whole}”.",
        ),
    ),
    (
        ["{figure} is outside the range of the cited row"],
        PageText(
            "표에서 인용한 행의 범위를 벗어난 수치입니다: {figure}",
            "{figure} is outside the range of the table's row.",
        ),
    ),
    (["it cites no evidence"], PageText("근거가 제시되지 않았습니다.", "It gives no source.")),
    (
        ['"{file}" is not the file of its evidence'],
        PageText(
            "근거가 있는 파일과 다른 파일을 말하고 있습니다: “{file}”",
            "Its source is not in “{file}”.",
        ),
    ),
    (
        ['its evidence is not on "{page}"'],
        PageText(
            "근거가 있는 쪽과 다른 쪽을 말하고 있습니다: “{page}”", "Its source is not on “{page}”."
        ),
    ),
    (
        ['its evidence is not from "{label}"'],
        PageText(
            "근거가 있는 조항과 다른 조항을 말하고 있습니다: “{label}”",
            "Its source is not “{label}”.",
        ),
    ),
    (
        ["this wording of {label} ended on {day}"],
        PageText(
            "{label}의 이 문구는 {day}부터 적용되지 않습니다.",
            "This wording of {label} ended on {day}.",
        ),
    ),
    (
        ["this wording of {label} begins on {day}"],
        PageText(
            "{label}의 이 문구는 {day}부터 적용됩니다.", "This wording of {label} begins on {day}."
        ),
    ),
    (
        ["{file} is a draft"],
        PageText("아직 확정되지 않은 초안의 내용입니다: {file}", "{file} is only a draft."),
    ),
    (
        ["{file} is no longer in force"],
        PageText("더 이상 효력이 없는 문서의 내용입니다: {file}", "{file} is no longer in force."),
    ),
    (["{file} is repealed"], PageText("폐지된 문서의 내용입니다: {file}", "{file} is repealed.")),
]


def reason_for_page(reason: str, korean: bool) -> str:
    """Why a checked sentence was not confirmed."""
    return reworded(reason, REASONS, korean) or _UNCONFIRMED.said(korean)
