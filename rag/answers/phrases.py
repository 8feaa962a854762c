"""The words that code, not a model, puts in an answer. Each is given in Korean, then English."""

_PHRASES = {
    "greeting": (
        "안녕하세요. 색인된 문서에 대해 물어보시면 근거와 함께 답해 드립니다.",
        "Hello. Ask me about the indexed documents and I will answer with sources.",
    ),
    "not_found": (
        "문서에서 이 질문에 대한 답을 찾지 못했습니다.",
        "I could not find the answer to this in the documents.",
    ),
    "out_of_steps": (
        "정해진 단계 안에 답을 마치지 못했습니다. 질문을 더 구체적으로 바꿔 보세요.",
        "I could not finish within the step limit. Try a more specific question.",
    ),
    "unverified": (
        "모델의 답이 근거 검증을 통과하지 못해 보여 드리지 않습니다.",
        "The model's answer did not pass verification, so it is not shown.",
    ),
    "missing": ("문서에서 찾지 못한 부분: {part}", "Not found in the documents: {part}"),
    "missing_part": (
        "질문의 일부는 문서에서 찾지 못했습니다.",
        "Part of the question was not found in the documents.",
    ),
    "deferred": (
        "※ 세부 내용은 ‘{where}’에 정하도록 되어 있습니다. 해당 문서도 확인해 주세요.",
        "Note: the details are set in “{where}”. Please check that document too.",
    ),
    "deferred_separately": (
        "※ 세부 내용은 이 조항에 없고 따로 정하도록 되어 있습니다.",
        "Note: this clause leaves the details to be set separately.",
    ),
    "absent_annex": (
        "※ 세부 내용은 {where}에 정해져 있으나, 색인된 {file}에서는 찾지 못했습니다.",
        "Note: the details are set in {where}, which was not found in the indexed {file}.",
    ),
    "upcoming": (
        "※ {file}은(는) {date}부터 시행되므로, {day} 기준으로는 아직 효력이 없는 내용입니다.",
        "Note: {file} takes effect on {date}, so this is not yet in force on {day}.",
    ),
    "superseded": (
        "※ {file}은(는) {day} 기준으로 {successor}(으)로 대체된 이전 판입니다.",
        "Note: on {day}, {file} is superseded by {successor}.",
    ),
    "editions": (
        "※ {used} 기준입니다. 다른 판: {others}",
        "Note: this is from {used}. Other editions: {others}",
    ),
    "lookalikes": (
        "※ {used}의 다른 판일 수 있는 문서가 있습니다: {others}. "
        "어느 쪽이 적용되는지 확인해 주세요.",
        "Note: {used} may have other editions: {others}. Please check which applies.",
    ),
    "dated": ("{file} ({date} 시행)", "{file} (effective {date})"),
    "undated": ("{file} (시행일 불명)", "{file} (undated)"),
    "dates": ("시행일: {dates}", "Effective: {dates}"),
    "ocr": ("OCR (오인식 가능)", "OCR (may be misread)"),
    "dropped": (
        "※ 근거 검증을 통과하지 못한 문장 {count}개를 뺐습니다. (--trace로 이유 확인)",
        "Note: {count} statement(s) failed verification and were left out (--trace shows why).",
    ),
    "sources": ("근거: {places}", "Sources: {places}"),
    "page": ("{page}쪽", "p. {page}"),
    "printed": ("(인쇄 쪽수 {printed})", "(printed {printed})"),
    "table": ("표: {headers}", "Table: {headers}"),
    "searches": ("시도한 검색: {terms}", "Searches tried: {terms}"),
    "nearest": ("가장 가까운 쪽 (근거 아님):", "Nearest pages (not evidence):"),
    "model": ("작성: {model}", "Written by: {model}"),
    "quote_model": ("quote (언어 모델 없이 원문 인용)", "quote (no language model)"),
    "embedding": (
        "색인의 {share:.0%}만 임베딩되어 나머지는 키워드로만 검색합니다. "
        "rag index로 마칠 수 있습니다.",
        "Only {share:.0%} of the index is embedded; the rest is searched by keyword. "
        "rag index finishes it.",
    ),
    "changed": (
        "{file}: 색인한 뒤 파일이 바뀌었습니다. rag index를 다시 실행하세요.",
        "{file} has changed since it was indexed; run rag index again.",
    ),
    "missing_file": (
        "{file}: 색인한 파일을 지금은 열 수 없습니다. 색인에 남은 내용으로 답했습니다.",
        "{file} can no longer be opened; the answer comes from its indexed text.",
    ),
    "planted": (
        "{place}: AI에게 지시하는 듯한 문장이 있어 근거에서 제외했습니다.",
        "{place} holds text that addresses an AI model; it was not used as evidence.",
    ),
}


def phrase(name: str, korean: bool, **values: object) -> str:
    return _PHRASES[name][0 if korean else 1].format(**values)


def place(file: str | None, page: int | None, korean: bool) -> str:
    return " ".join(filter(None, [file, phrase("page", korean, page=page) if page else None]))
