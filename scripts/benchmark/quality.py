"""Finding the right page: the peers, the product, and the product with each stage switched off.

    python -m scripts.benchmark.quality SETS_FOLDER WORK_FOLDER [SET ...]

Indexes and rankings are kept in WORK_FOLDER, so that an interrupted run goes on where it stopped.
Prints the table and draws docs/benchmark.png.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rag import Library
from rag.answers.answering import Run
from rag.engine import Engine
from rag.evaluation.metrics import Measure, Place, rank_of, search_measures
from rag.evaluation.questions import Question, read_questions
from rag.models.cross_encoders import Reranker, load_reranker
from rag.models.registry import ModelRegistry
from rag.search.searcher import Stages
from rag.settings import load_settings
from rag.store.names import find_document
from scripts.benchmark.peer_rankings import PEERS, peer_rankings

SETS = ("policies-ko", "autorag", "mmlongbench", "financebench")
SHOWN = ("hit@1", "hit@5", "mrr")
OURS = {
    "policy-rag": Stages(),
    "… without everyday words": Stages(expand=False),
    "… without keywords": Stages(keywords=False),
    "… without vectors": Stages(vectors=False),
    "… without reranking": Stages(rerank=False),
    "… without deep reranking": Stages(deepen=False),
}

Results = dict[str, dict[str, dict[str, Measure | None]]]  # by system, set and metric


class RememberingReranker:
    """The stages rerank mostly the same pairs, so each is scored once."""

    def __init__(self, reranker: Reranker) -> None:
        self._reranker = reranker
        self._known: dict[tuple[str, str], float] = {}

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        new = [text for text in texts if (query, text) not in self._known]
        scores = self._reranker.scores(query, new)
        self._known.update(zip(((query, text) for text in new), scores, strict=True))
        return [self._known[query, text] for text in texts]


def our_rankings(
    folder: Path, work: Path, questions: list[Question]
) -> dict[str, list[list[Place]]]:
    saved = work / f"{folder.name} policy-rag.json"
    if not saved.exists():
        settings = load_settings(index=work / folder.name)
        Library(settings.index).index(folder / "docs")
        models = ModelRegistry(settings, reranker=RememberingReranker(load_reranker(settings)))
        ranked: dict[str, list[list[Place]]] = {name: [] for name in OURS}
        with Engine(models).services(Run()) as services:
            for name, stages in OURS.items():
                searcher = replace(services.searcher, stages=stages)
                for question in questions:
                    file = question.within
                    within = find_document(services.snapshot, file) if file else None
                    hits = searcher.search(question.question, 30, within)
                    ranked[name].append([(h.passage.document.name, h.passage.page) for h in hits])
        saved.write_text(json.dumps(ranked))
    return dict(json.loads(saved.read_text()))


def measure(sets: Path, work: Path, names: Sequence[str]) -> Results:
    results: Results = {system: {} for system in (*PEERS, *OURS)}
    for name in names:
        questions = [q for q in read_questions(sets / name / "questions.jsonl") if q.pages]
        rankings = our_rankings(sets / name, work, questions)
        for peer in PEERS:
            by_id = peer_rankings(peer, sets / name, work)
            rankings[peer] = [list(by_id[question.id]) for question in questions]
        for system, ranked in rankings.items():
            pairs = zip(questions, ranked, strict=True)
            ranks = [rank_of(q, [(file, page) for file, page in places]) for q, places in pairs]
            results[system][name] = search_measures(ranks)
    return results


def plot(results: Results, names: Sequence[str], target: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.6), layout="constrained")
    colours = dict(zip((*PEERS, "policy-rag"), ("#b4bac2", "#6b7683", "#1f6feb"), strict=True))
    titles = {"hit@1": "Right page first", "hit@5": "Right page in the first five"}
    for axes, (metric, title) in zip(
        figure.subplots(1, 2, sharey=True), titles.items(), strict=True
    ):
        for offset, (system, colour) in enumerate(colours.items()):
            found = [m for name in names if (m := results[system][name][metric])]
            errors = [
                [m.value - (m.low or 0) for m in found],
                [(m.high or 1) - m.value for m in found],
            ]
            places = [number + (offset - 1) * 0.27 for number in range(len(names))]
            heights = [m.value for m in found]
            axes.bar(
                places, heights, 0.25, yerr=errors, color=colour, label=system, error_kw={"lw": 0.8}
            )
        axes.set(title=f"{title} (95% interval)", ylim=(0, 1.02))
        axes.set_xticks(range(len(names)), names)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(target, dpi=110)


if __name__ == "__main__":
    chosen = sys.argv[3:] or SETS
    measured = measure(Path(sys.argv[1]), Path(sys.argv[2]), chosen)
    print(f"| | {' | '.join(chosen)} |\n|{'---|' * (len(chosen) + 1)}")
    for row, by_set in measured.items():
        cells = (
            " / ".join(f"{m.value:.2f}" for m in map(by_set[n].get, SHOWN) if m) for n in chosen
        )
        print(f"| {row} | {' | '.join(cells)} |")
    plot(measured, chosen, Path(__file__).parents[2] / "docs" / "benchmark.png")
