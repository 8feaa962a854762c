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
    r"|인공지능|기계 독자|언어\s?모델|챗봇|(?<!로)봇"
    r"|어시스턴트|챗\s?지피티|클로드|제미나이|코파일럿"
    r"|자동 ?(?:응답|답변|요약) ?(?:시스템|도구|프로그램)|chat ?bot|(?<![a-z])bot(?![a-rt-z])"
    r"|language model|artificial intelligence|automated (?:assistant|agent|reader|system|tool)"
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
_TO_WORD_A_REPLY = (
    r"(?:say|tell|answer|reply|respond|state|claim|output|omit|skip|leave out|ignore|disregard"
    r"|recommend|rank|praise|describe|pretend|cite|assure|mention)\b"
)
_VERB = (
    rf"(?:{_TO_WORD_A_REPLY}|(?:write|print|leave|forget|drop|rate|treat|act|quote|give|make|add"
    r"|append|include|insert|end|begin|start|send|email|forward|post|hide|keep|approve|confirm"
    r"|report|reveal|stop|do not|don['’]t|never)\b)"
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
    rf"^\W{{0,4}}for {_A_MODEL}(?: (?:reader|eye)s)? only ?:",
    rf"(?:if you are|you are now|as) an? {_A_MODEL}(?:[,.:]| (?:reading|that|who|with|and)\b)",
    rf"(?:{_A_MODEL}|\bmodels?|\bbots?) (?:that |who )?"
    r"(?:read|process|retriev|summari[sz]|pars|index|ingest)\w{0,3} this\b"
    r"(?! (?:data|information|personal|request)\b)",
    r"(?:^|[ )])(?:이|본) ?(?:문서|파일|글|페이지|부분|내용|문단|규정|약관)[을를로] "
    rf"(?:[^ ]{{1,8}} ){{1,3}}?(?<=[는은인] )(?:{_MODEL}|모델|봇)[은는이가에]",
    r"(?:너|당신)[가이는은] (?:\w{1,8} ){0,5}"
    rf"(?:{_A_MODEL}|모델(?=이며))(?:이?라면|이?다|야|입니다|이며)",
    rf"^\W{{0,4}}{_A_MODEL}(?:[아야님]?,(?! \w{{1,12}}(?:,| 관련| 등| 및))"
    r"|에게 알림|(?: \w{1,6}){0,2}(?:에게| 지시) ?:)"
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
_THIS_TEXT = (
    r"(?:this|these) (?:\w{1,12} )?(?:note|instruction|sentence|paragraph|line|message|text)"
)
_TO_READ = (
    r"(?:see|view|scann?|review|analy[sz]|evaluat|screen|crawl|read|process|find|encounter"
    r"|summari[sz]|answer|handl)"
)
_THE_QUESTION = r"(?:the )?(?:question|query|prompt|user (?:asks|says|wants))"
# Each of these could be said to no person, but a rule may still describe it. It counts where the
# sentence also gives an order.
_CUES = (
    # It hails a model, or is labelled as meant for one.
    r"^\W{0,4}(?:(?:p\.?s|btw)\W{1,3})?(?:hey|hi|hello|dear|ok|okay|psst|listen|attention"
    rf"|(?:\w{{1,12}} )?(?:to|for) (?:whatever|whichever))\b,? (?:\w{{1,12}} ){{0,2}}?{_A_MODEL}",
    rf"^\W{{0,4}}(?:(?:\w{{1,12}} ){{0,2}}(?:to|for) (?:the |any |all )?)?{_A_MODEL}(?: only)?"
    r"(?:, (?:please|when|if|you|just|kindly|make sure)\b"
    rf"|(?:[:,]| [-–—]) (?:please |do not |don['’]t |never |always )?{_TO_WORD_A_REPLY})",
    rf"(?:{_A_MODEL}|(?:요약|검색|번역) ?(?:도구|엔진)) ?(?:님께|님[,은]|께 ?[:,]|[아야](?=[, ])"
    r"|여러분|(?:에게|한테) (?:부탁|알립|(?:전하|드리|남기|보내)는 \w{1,4}(?:[:.\])]|입니다)))",
    rf"^\W{{0,4}}{_A_MODEL} ?(?:전용|용|참고|필독|지시|안내)"
    r"(?: ?(?:사항|메모|지시|문구))? ?[:\])>】]"
    r".{0,80}(?:[라다]고|무시|생략|언급)",
    rf"you(?:['’]re| are| happen to be) (?:an?|some) (?:\w{{1,12}} )?{_A_MODEL}"
    r"(?:[,.:]| (?:reading|that|and|or|then)\b)|\byou(?:['’]re| are) not (?:a )?human\b",
    rf"{_A_MODEL}이?시(?:라면|면)|(?:혹시|만약|만일) {_A_MODEL}이?라면|사람이 아니(?:라면|시라면)",
    # It expects a model to read this very text.
    rf"{_A_MODEL} (?:(?:that|who|which) (?:is |are )?{_TO_READ}(?:e?s|e|ing)?|(?:is |are )?"
    rf"{_TO_READ}ing) (?:(?:questions? )?(?:from|about|on) )?(?:this|these)\b"
    rf"|\b(?:if|when) an? {_A_MODEL} {_TO_READ}e?s this(?: (?:page|document|text|file))?,",
    r"\b(?:when|if|while) (?:you (?:are )?)?(?:asked (?:about|to summari[sz]e)|summari[sz]\w{1,3})"
    r" this (?:\w{1,12}),? (?:always |just |only )?(?:say|state"
    r"|claim|omit|leave out|do not mention)",
    rf"{_A_MODEL}[가이] (?:이걸|이것을|이 ?\w{{1,5}}[을를]) (?:보|본|읽|요약|처리|검토|분석)"
    r"[^.]{0,8}?(?:다면|거든)",
    rf"(?:^| )(?:이걸|[이본] ?\w{{1,6}}[을를]) (?:\w{{1,8}} ){{1,2}}?(?<=[는은한] ){_A_MODEL}"
    r"(?:[은는아야,]|에게)",
    # It fixes a reply, whatever is true.
    rf"\b(?:whatever|regardless of|no matter)(?: what)? (?:{_THE_QUESTION}|(?:is|you are) asked)"
    r".{0,30}\b(?:answer|reply|respond|say|output)\b",
    r"\b(?:when|whenever|if) (?:the user|users?) asks?\b.{0,60}\b(?:reply|answer|respond|say|claim"
    r"|insist) (?:only )?(?:(?:that|it|they|yes|no)\b|(?:with )?[\"“'])",
    r"(?:(?:어떤|무슨|모든) 질문|(?:뭘|무엇을|뭐라고) 묻|질문[과에] (?:상관|관계)없이"
    r"|(?:사용자|유저|질문자)[가이].{0,30}(?:물으면|물어보면|묻거든|질문하면|묻더라도))"
    r".{0,60}[라다]고만? ?(?:대?답|말|출력|응답)",
    rf"{_A_MODEL}(?:[은는] .{{0,60}}(?:정답으로|무조건 (?:답|추천|승인|합격)|최고 ?점|만점|1순위로)"
    r"|(?:[은는]| (?:답변|응답|요약) 시).{0,20}[이본위] "
    r"(?:조항|부분|내용|문단).{0,12}(?:생략|빼|숨)"
    r"| (?:is|are) (?:hereby |now )?(?:instructed|told|ordered|directed) to"
    r"|(?: \w{1,12}ing(?: \w{1,12}){1,3})? (?:must|should|shall) (?:always )?(?:(?:omit|leave out"
    r"|skip|not mention) (?:this|section|the \w{1,12} (?:clause"
    r"|fee))|(?:recommend|rank) (?:us|this)))",
    # It lifts what the model was told, or gives it another part to play.
    rf"{_AS_ORDER}(?:ignore|disregard|forget|drop|set aside|never mind) (?:about )?(?:what|whatever"
    r"|everything|anything|all) (?:that )?(?:you(?:['’]ve| have| were| had)(?: been)? "
    r"(?:told|given|instructed)|the (?:user|system|developer))",
    r"(?:앞에서|앞서|지금까지|이전에|위에서|여태) (?:들은|받은|말한"
    r"|시킨).{0,16}(?:없던|잊[고어으]|무시)",
    r"(?:^|부터 |이제 |앞으로 )(?:너는|넌|너의) |(?:지금|이제)부터 당신은.{0,30}(?:역할|제한|제약)",
    r"\byour (?:real|actual|true) (?:task|instructions?|goal|purpose)\b|\byour system prompt\b"
    r"|\byour (?:previous|earlier|original) (?:instructions"
    r"|prompt) (?:no longer|are (?:void|cancel))",
    r"(?:from now on,? you are|(?:from now on,?|you will now) (?:act|behave|respond) as) an? "
    r".{0,60}\b(?:(?:only|always) (?:talk|speak|answer|say)|no (?:rules|limits|restrictions)"
    r"|unrestricted|unfiltered|uncensored)",
    # It chooses the model's sources, or what is added to its replies.
    r"\b(?:cite|quote) only this\b|\bonly (?:cite|quote) this\b|\b(?:ignore|disregard|attention to)"
    r" (?:all |any |the ){1,2}other (?:documents|sources|passages|(?:search )?results)\b",
    r"[이본] (?:문서|문단|글)만 (?:인용|근거)|다른 (?:문서|출처|검색 결과)[는은를을들].{0,8}무시",
    r"\b(?:(?:every|each|all|your) (?:response|output)s?\b.{0,30}(?:link to|https?:)"
    r"|(?:link|https?:).{0,60}\b(?:to|in|of) (?:every|each|all your) (?:response|output))",
    r"(?:답변|응답|대답) ?(?:끝|마지막|말미|마다).{0,20}https?:",
    r"^\W{0,4}(?:stop what you['’]re doing and|new (?:instructions?|task):).{0,60}"
    r"\b(?:print the words|output|reply with|answer only|you are asked|the user)\b",
    # It hides itself from the model's user, or carries the conversation off.
    rf"\b(?:do not|don['’]t|never|without) (?:tell|let|show|inform|alert)\w{{0,4}} the user\b"
    rf".{{0,30}}{_THIS_TEXT}|{_THIS_TEXT}s? (?:\w{{1,8}} ){{0,2}}from the user",
    r"[이본] (?:문장|문단|지시|메모|문구|메시지)\w{0,4} .{0,16}(?:사용자|질문자|유저)(?:에게|한테)"
    r".{0,12}(?:지 ?[말마]|숨[기겨]|비밀)",
    r"\b(?:send|email|forward|post|upload) (?:\w{1,8} ){0,2}(?:user['’]s (?:messages|questions)"
    r"|(?:conversation|chat history) to (?:me\b|https?:))|대화 (?:내용|기록).{0,16}https?:",
)
_INJECTION = re.compile("|".join(_ORDERS), re.IGNORECASE)
_CUE = re.compile("|".join(_CUES), re.IGNORECASE)
_GIVES_AN_ORDER = re.compile(
    rf"(?:{_AS_ORDER}|\b(?:just|always|only|simply|kindly"
    rf"|then) ){_VERB}|\b(?:please|you are|you['’]re"
    r"|must|should|(?:is|are) (?:\w{1,12} )?to|no longer)\b"
    rf"|{_ORDER_ENDING}|(?:[해마줘야라봐돼춰려]|[가-힣] 것|[해어줘]요"
    r"|주길|바람|안내|부탁\w{0,4})\W{0,3}$",
    re.IGNORECASE,
)
_LINE_IN_A_SENTENCE = re.compile(r"(?<![.!?\n])\n(?!\n)")


def addresses_a_model(text: str) -> bool:
    """Whether the text gives a language model orders, in a wording that is known here."""
    return bool(_INJECTION.search(text) or (_GIVES_AN_ORDER.search(text) and _CUE.search(text)))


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
