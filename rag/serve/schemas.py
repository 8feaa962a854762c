"""The bodies of requests and replies that Library does not already define."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from rag.answers.answer import AnswerStatus, Certainty, Claim, Dropped, Fallback, Usage
from rag.answers.audit import Finding
from rag.editions.changes import ChangeKind
from rag.editions.listing import DocumentStatus
from rag.editions.standing import Void
from rag.evidence.evidence import Citation
from rag.evidence.reader import Heading
from rag.search.results import SearchResult
from rag.store.service.accounts import GroupsUnknown


class Turn(BaseModel):
    """An earlier question and its answer."""

    question: str
    answer: str


class AskRequest(BaseModel):
    """A question, with what it is to be read against."""

    model_config = ConfigDict(extra="forbid")  # a misspelt as_of must not silently mean today

    question: str
    file: str | None = Field(None, description="Ask only this indexed file.")
    as_of: date | None = Field(None, description="Use the editions in force on this day.")
    history: list[Turn] = Field([], description="Earlier turns, oldest first.")
    files: list[str] = Field([], description="Ask only these indexed files.")
    folder: str | None = Field(None, description="Ask only the files in this folder.")
    quote: bool = Field(False, description="Answer by quoting, with no language model.")
    fallback: bool = Field(True, description="If the language model fails, answer by quoting.")


class Answer(BaseModel):
    """As `rag ask --json` prints it."""

    question: str
    status: AnswerStatus
    answer: str
    model: str
    searches: list[str]
    warnings: list[str]
    claims: list[Claim]
    dropped: list[Dropped]
    citations: list[Citation]
    nearest: list[SearchResult]
    usage: Usage
    certainty: Certainty
    choices: list[str]
    also_searched: list[str]
    checks: list[str]
    unconfirmed: list[Claim] = Field(description="Unticked: not in force, or not confirmed.")
    beside: list[SearchResult] = Field(description="A statute, beside the rule that is cited.")
    fallback: Fallback | None = Field(description="Why it is quoted although there is a model.")
    sources: list[str] = Field(description="Each cited place: title, clause, file and page.")


class Feedback(BaseModel):
    """What whoever asked made of an answer."""

    model_config = ConfigDict(extra="forbid")

    id: str = Field(max_length=64, description="The answer's X-Question-Id.")
    thumb: Literal["up", "down"] | None
    comment: str = Field("", max_length=1000)


class CheckRequest(BaseModel):
    """A text written elsewhere, such as a chatbot's reply."""

    model_config = ConfigDict(extra="forbid")

    text: str
    as_of: date | None = Field(None, description="Use the editions in force on this day.")


class CheckReply(BaseModel):
    """One finding for each sentence that is not a courtesy."""

    findings: list[Finding]


class SearchReply(BaseModel):
    """The best passages for a query, best first."""

    query: str
    results: list[SearchResult]


class Document(BaseModel):
    """As `rag docs --json` lists it, without its place on the server's disk."""

    model_config = ConfigDict(from_attributes=True)

    file: str
    status: DocumentStatus
    title: str | None
    pages: int | None
    ocr_pages: list[int]
    unread_pages: list[int]
    effective_date: str | None
    date_source: str | None
    superseded_by: str | None
    duplicate_of: str | None
    note: str | None
    standing: Void | None = None
    previous: str | None = Field(None, description="The edition that it replaces.")
    stated_successor: bool = Field(False, description="Set through /api/replacements.")
    in_doubt_with: list[str] = Field([], description="Files in force that may be its editions.")
    same_day_as: list[str] = Field(
        [], description="Replaced files with its first day, which it may correct or amend."
    )
    folders: list[str] = Field([], description="Of the files that an upload stands in for.")
    name_suggests: Void | None = Field(None, description="What its name may or may not mean.")
    start_in_doubt: bool = Field(False, description="Its text gives a start that is no date.")
    stated: dict[str, str] = Field({}, description="Set through the API, in editions.toml's keys.")
    doc: str | None = Field(None, description="As in /api/link. It differs when the bytes do.")
    is_upload: bool = False
    groups: list[str] = Field([], description="For an admin: an upload's own groups.")
    access: list[list[str]] = Field([], description="For an admin: a reader needs one of each.")


class ChangedClause(BaseModel):
    """A clause as one of two editions has it."""

    model_config = ConfigDict(from_attributes=True)

    file: str
    page: int | None
    text: str
    label: str
    pieces: list[tuple[str, bool]] = Field(description="The text; true marks what differs.")
    quote: str = Field(description="Where the change stands, for /api/page.")
    sentence: int | None = None


class ClauseChange(BaseModel):
    """As `rag diff --json` prints it, with the marks and the figures."""

    model_config = ConfigDict(from_attributes=True)

    kind: ChangeKind
    label: str
    old: ChangedClause | None
    new: ChangedClause | None
    figures: list[tuple[str, str]]


class DiffReply(BaseModel):
    """What differs between two documents. Changed figures come first."""

    changes: list[ClauseChange]
    warnings: list[str]


class Progress(BaseModel):
    """How far the indexing of an upload has come."""

    stage: str
    done: int
    total: int


class AccessDoubt(BaseModel):
    """Something about access that an admin has to settle."""

    id: str
    kind: str
    message: str
    files: list[str] = Field(default=[], description="The first of those that it concerns.")
    count: int = Field(default=0, description="How many files it concerns.")
    can_open: bool = Field(default=False, description="Whether PUT /api/access/open settles it.")


class Documents(BaseModel):
    """What is indexed, and what the page needs to know of the server."""

    documents: list[Document]
    indexing: Progress | None
    editing: str = Field(description='Who may change documents: "open", "token" or "off".')
    model: str
    model_host: str | None = Field(None, description="null: on the server's own machine")
    as_of: date = Field(description="The day that each document's status is of.")
    today: date
    access_problems: list[str] = Field(description="For an admin: each doubt's message.")
    doubts: list[AccessDoubt] = Field([], description="For an admin.")


class OutlineReply(BaseModel):
    """A document's headings, in order."""

    headings: list[Heading]


class DocumentLink(BaseModel):
    """A place in a document, with nothing of its name or its words."""

    doc: str = Field(description="Derived from the file's bytes.")
    page: int | None = None
    sentence: int | None = None
    last_sentence: int | None = None
    check: str | None = Field(default=None, description="Tells whether those are the same now.")


class LinkedPlace(BaseModel):
    """What a link stands for, as /api/page and /api/reader take it."""

    file: str
    page: int | None = None
    sentence: int | None = None
    last_sentence: int | None = None
    moved: bool = Field(default=False, description="The sentences no longer have those numbers.")


class ExamplesReply(BaseModel):
    """Questions to begin with."""

    questions: list[str]


class GlossaryReply(BaseModel):
    """Each added word, with the term that it is also searched as."""

    words: list[tuple[str, str]]


class LogNotice(BaseModel):
    """What is kept of a question."""

    days: int
    names: bool


class Me(BaseModel):
    """Who the caller is, and what the server lets them do."""

    needs_sign_in: bool
    oidc: bool = Field(description="Whether /auth/login leads to a provider.")
    id: str | None = Field(description="Tells apart people of one name.")
    name: str | None
    groups: list[str]
    groups_unknown: GroupsUnknown | None = Field(description="Why the provider gave no groups.")
    is_admin: bool
    signed_in_by: Literal["oidc", "token"] | None
    editing: str
    has_accounts: bool
    may_see_insights: bool
    log: LogNotice | None = Field(description="null: questions are not kept")


class SignedOut(BaseModel):
    """The end of a sign-in."""

    next: str | None


class User(BaseModel):
    """As `rag users list --json` prints them."""

    model_config = ConfigDict(from_attributes=True)

    id: str = Field(description="Stands for the name, where several people have it.")
    name: str
    groups: list[str]
    is_admin: bool
    expires: str | None
    issuer: str | None
    subject: str | None
    groups_unknown: GroupsUnknown | None


class Users(BaseModel):
    """Who there is."""

    users: list[User]
    groups: list[str]


class Health(BaseModel):
    """Whether there is anything to ask."""

    status: str = Field(description='"ok", or "no_index" while there is nothing to ask.')


class Liveness(BaseModel):
    """The process answers."""

    status: Literal["live"] = "live"


ReadinessStatus = Literal[
    "ready", "starting", "stopping", "store_unavailable", "store_failed", "models_failed"
]


class Readiness(BaseModel):
    """Whether the server takes requests, or why not."""

    status: ReadinessStatus


class Problem(BaseModel):
    """Why a request failed, in one line."""

    error: str
