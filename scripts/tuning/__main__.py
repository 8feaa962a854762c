"""python -m scripts.tuning WORK embedder|reranker|entailment

Needs `pip install --group tuning`. WORK/FIELD/docs must hold the public documents that
data/tuning/FIELD/sources.jsonl lists; questions on one that is absent are left out.
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

from rag import Library
from rag.answers.answering import Run
from rag.library import engine_of
from rag.models.onnx.download import Role
from scripts.tuning.embedder import tune_embedder
from scripts.tuning.entailment import tune_entailment
from scripts.tuning.examples import DATA, FIELDS
from scripts.tuning.reranker import tune_reranker


def main(work: Path, model: str) -> None:
    with ExitStack() as stack:
        indexes = {}
        for field in FIELDS:
            library = Library(work / field / "index", model="quote")
            library.index(DATA / field / "docs", work / field / "docs")
            indexes[field] = stack.enter_context(engine_of(library).services(Run()))
        if model == "embedder":
            tune_embedder(indexes, work)
        elif model == "reranker":
            tune_reranker(indexes)
        else:
            tune_entailment(indexes)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in get_args(Role):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
