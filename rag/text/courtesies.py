"""Tells greetings, thanks and other courtesies from questions and statements."""

import re

# Each greeting is atomic: "안녕안녕안녕" could otherwise be divided in exponentially many ways.
_GREETING = re.compile(
    r"(?>\W*(?:안녕\w*|반가[워웠운]\w*|반갑\w*|(?:정말 |너무 )?"
    r"(?:감사(?:합니다|해요|드립니다)|고마워요?|고맙습니다)"
    r"|수고(?:하세요|하셨습니다)|좋은 (?:아침|하루)\w*|하이|ㅎㅇ"
    r"|hi|hello|hey|there|thanks?(?: you)?"
    r"(?: very much| a lot)?|good (?:morning|afternoon|evening)|(?:good)?bye|how are you))+\W*",
    re.IGNORECASE,
)


def is_greeting(question: str) -> bool:
    """Whether the text is a greeting or thanks and nothing more."""
    return len(question) < 60 and bool(_GREETING.fullmatch(question))


# Tells the courtesies of a reply from its statements. In doubt, a sentence is a statement.

_LONGEST = 120
# Whatever else it is, a sentence with one of these may state a rule.
_STATES = re.compile(
    r"\d|가능|불가|무료|유료|부담|면제|이내|않|없|안 ?[되돼됩]|[할실을] 수 있|[해셔어아]야"
    r"|됩니다|돼요"
    r"|\b(?:not|no|cannot|must|free of|for free|within|only|refund\w*|charge\w*|fees?|eligible"
    r"|allow\w*)\b"
    r"|n['’]t\b(?! hesitate)",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:네|넵|예|아|물론(?:입니다|이죠|이에요)|알겠(?:습니다|어요)|(?:\S{1,8} )?"
    r"(?:고객|회원|선생)님)"
    r"|.{0,30}(?:감사|죄송|송구|고맙|사과|반갑) ?(?:합니다|해요|드립니다|드려요|습니다)"
    r"|.{0,24}(?:궁금|문의 ?사항|도움이 필요|필요하신|언제든).{0,30}(?:주세요|주십시오|바랍니다"
    r"|까요|나요|가요)"
    r"|.{0,20}(?:안내|답변|설명|확인|도와|알려|말씀) ?(?:해 ?|를 )?"
    r"(?:드리겠습니다|드릴게요|드립니다|보았습니다|봤어요|보겠습니다)"
    r"|.{0,20}(?:문의|질문|연락) ?(?:을|를)? ?(?:주|하)셨(?:군요|네요)|좋은 질문\S{0,5}"
    r"|잠시만 기다려 ?주세요"
    r"|.{0,12}도움이 되\S{0,5}(?: \S{1,8})?|.{0,8}(?:좋은|즐거운|행복한|편안한) \S{1,6} "
    r"(?:보내|되)\S{1,8}(?: 바랍니다)?"
    r"|.{0,12}(?:양해|이해|참고) ?(?:를 )?(?:부탁드\S{1,3}|바랍니다|해 ?주세요)"
    r"|.{0,12}(?:불편|속상|답답|당황|걱정)\S{1,4}(?:겠어요|겠네요|겠습니다)|무엇을 도와 ?드릴까요"
    r"|(?:hi|hello|hey|dear)(?: \w+)?|sure|of course|certainly|(?:great|good) question"
    r"|you['’]re welcome"
    r"|(?:many )?thank(?:s| you)(?: \w+){0,8}|(?:(?:i|we)(?:['’]m|['’]re| am| are) )?"
    r"(?:so |very )?sorry(?: \w+){0,8}"
    r"|(?:i|we) apologi[sz]e(?: \w+){0,8}|have a \w+ \w+|(?:(?:i|we) )?hope (?:this|that) helps"
    r"|(?:(?:i|we)(?:['’]m|['’]d be| am) )?(?:happy|glad) to (?:help|assist)(?: \w+){0,3}"
    r"|(?:please )?(?:let (?:me|us) know|feel free to (?:ask|reach|contact)|don['’]t hesitate)"
    r"(?: \w+){0,12}"
    r"|if you (?:have|need) (?:any|more|further|anything)(?: \w+){0,4}|(?:best|kind) regards"
    r"|(?:is there anything else|how (?:can|may) (?:i|we) help)(?: \w+){0,6}",
    re.IGNORECASE,
)
_INTRODUCTION = re.compile(r"\S{1,12}(?: \S{1,8}){0,2}(?:입니다|이에요|예요)")
_EDGES = re.compile(r"^\W+|(?<=\w)\W+$")


def is_courtesy(sentence: str) -> bool:
    """Whether it only greets, thanks, apologises or offers help."""
    if is_greeting(sentence):
        return True
    if len(sentence) > _LONGEST or _STATES.search(sentence):
        return False
    parts = [_EDGES.sub("", part) for part in re.split(r"[,!—] ?|(?<=안녕하세요) ", sentence)]
    first, *rest = [part for part in parts if part] or [""]
    if is_greeting(first):  # "안녕하세요, ○○몰입니다"
        rest = [part for part in rest if not _INTRODUCTION.fullmatch(part)]
    return all(is_greeting(part) or _COURTESY.fullmatch(part) for part in (first, *rest))
