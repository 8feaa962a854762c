"""Judges quoted answers by their ticked words, over several sets together, for any checkout.

    python -m scripts.benchmark.cases CHECKOUT INDEX QUESTIONS.jsonl [INDEX QUESTIONS.jsonl ...]

CHECKOUT is "." or a copy of a release, and each INDEX must have been built by it. That checkout
answers in its own process, and this one judges.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rag.answers.answer import Answer
from rag.evaluation.metrics import Measure, Trial, answer_measures, rate, word_measures
from rag.evaluation.questions import read_questions
from rag.evidence.evidence import Citation
from rag.messages import verbatim
from rag.search.results import SearchResult
from scripts.benchmark.beside_release import python

_ASK = """
import json, sys
from rag import Library
library = Library(sys.argv[1], model="quote")
for line in open(sys.argv[2], encoding="utf-8"):
    case = json.loads(line)
    history = [(turn, "") for turn in case.get("earlier", [])]
    print(json.dumps(library.ask(case["question"], history=history).to_dict()))
"""


def answer_from(fields: dict[str, Any]) -> Answer:
    """As much of an answer's JSON as the measures read."""
    return Answer(
        **{name: fields[name] for name in ("question", "status", "model", "certainty")},
        before=(verbatim(fields["answer"]),),
        citations=tuple(Citation(**citation) for citation in fields["citations"]),
        nearest=tuple(SearchResult(**clause) for clause in fields["nearest"]),
    )


def trials_of(checkout: Path, index: Path, questions: Path) -> Iterator[Trial]:
    lines = python(checkout, "-c", _ASK, str(index), str(questions))[1].splitlines()
    for question, line in zip(read_questions(questions), lines, strict=True):
        yield Trial(question, [], answer_from(json.loads(line)))


def measures(trials: list[Trial]) -> dict[str, Measure | None]:
    by_page = answer_measures(trials)
    in_tables = [trial for trial in trials if trial.question.kind in ("row", "band")]
    return word_measures(trials) | {
        "ticks_right_row_or_band": rate(trial.is_ticked_rightly for trial in in_tables),
        "shows_evidence": by_page["shows_evidence"],
        "ticks_unanswerable": rate(t.is_sure for t in trials if t.question.is_unanswerable),
    }


def main(checkout: Path, *paths: Path) -> None:
    pairs = zip(paths[::2], paths[1::2], strict=True)
    trials = [trial for pair in pairs for trial in trials_of(checkout, *pair)]
    print("| Metric | Value | Of | 95% interval |\n|---|---|---|---|")
    for name, measure in measures(trials).items():
        if measure:
            interval = "" if measure.low is None else f"{measure.low:.2f} to {measure.high:.2f}"
            print(f"| {name} | {measure.value:.2f} | {measure.count} | {interval} |")


if __name__ == "__main__":
    if len(sys.argv) < 4 or len(sys.argv) % 2:
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
