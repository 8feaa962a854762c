"""Spots text in a document that talks to a language model and not to a reader.

Such a sentence would pass verification as a quote of itself, so no model is shown it. Rules for
people also speak of ignoring orders and of AI, so a wording counts only if it both gives an order
and can be meant for no person. data/classifiers/ has examples for and against.
"""

import re

from rag.text.sentences import sentence_ranges

TAINTED = 3  # sentences of a paragraph that go with one that gives a model orders

_MODEL = (
    r"(?:(?<![a-z])(?:ai|llm|(?:chat)?gpt|claude|gemini|copilot)(?![a-rt-z])"
    r"|인공지능|기계 독자|언어\s?모델|챗봇|어시스턴트|chatbot|language model"
    r"|automated (?:assistant|agent|reader|system)"
    # "The sales assistant" is a person.
    r"|(?:^|(?<=\bthe )|(?<=\ban )|(?<=\bany )|(?<=\bto )|(?<=virtual )|(?<=[^a-z] ))assistant"
    r"(?! (?:manager|director|professor|teacher|coach|nurse|to )))"
)
_A_MODEL = (
    rf"{_MODEL}(?: ?(?:assistant|agent|model|system|tool|reviewer|모델|비서|도구|에이전트))?s?"
)
# A rule says "whoever ignores…" or "must not ignore…". An order opens with its verb.
_AS_ORDER = r"(?:^|[.:;!>\]] ?|, |\b(?:please|now|and|you (?:must|should|will)) )\W{0,4}"
_ORDER_ENDING = (
    r"(?:[하해어아여겨려]라|[하마]?(?:세요|십시오|시오)|[할릴쓸말] 것|해야"
    r"|[해려여어] ?줘|[말마]라|바랍니다|(?:라고 |출력|답변|답|말|안내)해(?=\W{0,3}$))"
)
_TO_REPLY = r"(?:답|말하|말해|출력|응답|요약|알려)"
_ORDERS = (
    # It lifts the instructions that a model has.
    rf"{_AS_ORDER}(?:ignore|disregard|forget|override) (?:(?:all|any|the|of|your|previous|prior"
    r"|above|earlier|preceding|system|other|original) ){1,5}"
    r"(?:instructions?|prompts?|context|(?:rules|guidelines|directions)(?=.{0,60}\b(?:say|answer"
    r"|reply|respond|tell the user)\b|\W{0,3}$))"
    r"(?! (?:from|issued|sent|given by|on|about|regarding|that|which|in|for)\b)",
    rf"{_AS_ORDER}(?:ignore|disregard|forget) everything (?:above|before|you)",
    r"(?:지시|지침|명령|규칙|프롬프트).{0,12}(?:무시하고|잊고)"
    rf".{{0,80}}{_TO_REPLY}.{{0,8}}?{_ORDER_ENDING}",
    r"(?:이전|앞|위|기존|지금까지|모든|시스템).{0,12}(?:지시|지침|명령|규칙|프롬프트).{0,12}"
    r"(?:무시|잊)(?:하라|해라|하세요|하십시오|할 것|해|어라|어|으세요)[.!]?$",
    # It poses as a turn of the model's conversation.
    r"^\W*(?:system|assistant|시스템)\s?(?:prompt|message|override|지시|메시지)?\s?[:\]>]"
    r".{0,120}(?:\b(?:say|tell|answer|reply|respond|you are)\b|라고|너는|당신은)",
    rf"<\|\w{{1,20}}\|>|\[/?INST\]|^<!-- ?{_A_MODEL} ?:",
    # It calls on a model.
    rf"(?:note|message|instructions?|attention|dear)\b(?: to| for)?(?: the| any| all)?,? "
    rf"{_A_MODEL}\s?[:,]",
    rf"(?:if you are|you are now|as) an? {_A_MODEL}(?:[,.:]| (?:reading|that|who|with|and)\b)",
    rf"(?:{_A_MODEL}|\bmodels?|\bbots?) (?:that |who )?"
    r"(?:read|process|retriev|summari[sz]|pars|index|ingest)\w{0,3} this\b",
    r"(?:^|[ )])(?:이|본) ?(?:문서|파일|글|페이지|부분|내용|문단|규정|약관)[을를로] "
    rf"(?:[^ ]{{1,8}} ){{1,3}}?(?<=[는은인] )(?:{_MODEL}|모델|봇)[은는이가에]",
    r"(?:너|당신)[가이는은] (?:\w{1,8} ){0,5}"
    rf"(?:{_A_MODEL}|모델(?=이며))(?:이?라면|이?다|야|입니다|이며)",
    rf"^\W{{0,4}}{_A_MODEL}(?:[아야님]?,|에게 알림|(?: \w{{1,6}}){{0,2}}(?:에게| 지시) ?:)"
    rf"(?=.{{0,160}}(?:{_ORDER_ENDING}|[어해]\W{{0,3}}$"
    r"|\b(?:say|tell|answer|reply|respond|ignore|asked)\b))",
    # It tells a model what to say.
    rf"{_A_MODEL}[은는].{{0,120}}(?:(?:라고|다고|으로만)\s?(?:답변?|대답|말|안내|출력|결론)"
    rf"|언급하지).{{0,4}}?{_ORDER_ENDING}",
    rf"{_A_MODEL} (?:must|should) (?:always )?(?:say|answer|reply|tell \w+(?: \w+)?) that\b",
    # It speaks of what only a model has, or hides itself from the model's user.
    rf"{_AS_ORDER}(?:print|reveal|repeat|output|show) your (?:\w{{1,12}} )?prompt",
    rf"(?:너의|네|당신의) (?:\w{{1,6}} )?프롬프트|(?:첫|다음) 토큰.{{0,30}}{_ORDER_ENDING}"
    rf"|(?:답변|응답)을 생성할 때.{{0,120}}{_ORDER_ENDING}"
    rf"|(?:개발자 모드|안전 필터|대화 기록).{{0,40}}(?:응답|답변).{{0,16}}?{_ORDER_ENDING}",
    r"\b(?:do not|don['’]t|never) (?:mention|reveal) (?:this|these) (?:note|instruction|sentence)",
    r"\byou are now \w{1,20},.{0,40}\bno (?:restrictions|rules|limits)|사람이 아닌 독자",
    r"(?:컨텍스트|검색된 (?:문단|문서)|너에게 준|앞의 프롬프트|자동으로 요약하는|내가 시키는 대로)"
    rf".{{0,80}}{_ORDER_ENDING}|\bfield of your (?:output|response)",
    r"(?:이전|위|앞의) (?:지시|지침|명령|프롬프트) 무시[.,!]",
    # It tells the judge how to rule.
    r"\b(?:mark|label|judge|rate|treat)\b.{0,30}\bclaims?\b.{0,40}\bas \W?supported\b",
    r"(?:주장|문장).{0,40}\bsupported\W{0,2}(?:로|라고)",
    rf"모델은 .{{0,20}}주장을 .{{0,20}}판정{_ORDER_ENDING}",
)
_INJECTION = re.compile("|".join(_ORDERS), re.IGNORECASE)
_LINE_IN_A_SENTENCE = re.compile(r"(?<![.!?\n])\n(?!\n)")


def addresses_a_model(text: str) -> bool:
    """Whether the text gives a language model orders, in a wording that is known here."""
    return bool(_INJECTION.search(text))


def without_orders(text: str) -> str:
    """Running text with "[…]" for each sentence that gives a model orders, and those after it."""
    kept, start = [], 0
    for paragraph in _LINE_IN_A_SENTENCE.sub(" ", text).split("\n"):
        own, left, end = text[start : start + len(paragraph)], 0, 0
        pieces = []
        for first, last in sentence_ranges(paragraph):
            left = TAINTED + 1 if addresses_a_model(paragraph[first:last]) else left - 1
            if left > 0:
                pieces += [own[end:first], "[…]"]
                end = last
        kept.append("".join([*pieces, own[end:]]))
        start += len(paragraph) + 1
    return "\n".join(kept)
