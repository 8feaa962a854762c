"""python -m scripts.tuning WORK STAGE

The stages are embedder, reranker and entailment, which start from the published weights, and then
reranker-on-cases and entailment-on-cases, which go on from the deltas that the package has.

Needs `pip install --group tuning`. WORK/NAME/docs must hold the public documents that the
sources.jsonl of data/tuning/NAME or data/cases/training/NAME lists.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from rag import Library
from rag.answers.answering import Run, Services
from rag.library import engine_of
from scripts.tuning.embedder import tune_embedder
from scripts.tuning.entailment import tune_entailment, tune_entailment_on_cases
from scripts.tuning.examples import DATA, FIELDS
from scripts.tuning.reranker import tune_reranker, tune_reranker_on_cases
from scripts.tuning.statements import COLLECTIONS


def main(work: Path, stage: str) -> None:
    with ExitStack() as stack:

        def indexed(names: Sequence[str]) -> dict[str, Services]:
            return {name: stack.enter_context(_services(work, name)) for name in names}

        stages: dict[str, Callable[[], None]] = {
            "embedder": lambda: tune_embedder(indexed(FIELDS), work),
            "reranker": lambda: tune_reranker(indexed(FIELDS)),
            "entailment": lambda: tune_entailment(indexed(FIELDS)),
            "reranker-on-cases": lambda: tune_reranker_on_cases(indexed(COLLECTIONS)),
            "entailment-on-cases": lambda: tune_entailment_on_cases(
                indexed(FIELDS), indexed(COLLECTIONS)
            ),
        }
        if stage not in stages:
            sys.exit(__doc__)
        stages[stage]()


def _services(work: Path, name: str) -> AbstractContextManager[Services]:
    library = Library(work / name / "index", model="quote")
    made_up = [DATA / name / "docs"] if name in FIELDS else []
    library.index(*made_up, work / name / "docs")
    return engine_of(library).services(Run())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
