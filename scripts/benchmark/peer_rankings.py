"""The peers' rankings for a set. They take long and never vary, so they are kept in a file."""

import json
from pathlib import Path

from scripts.benchmark.peers import HaystackHybrid, Place, PlainRecipe, pages_by_pypdf

PEERS = ("plain recipe", "Haystack hybrid")
_LARGEST_IN_FLOAT32 = 350  # pages


def peer_rankings(name: str, folder: Path, work: Path) -> dict[str, list[Place]]:
    """By question id, for the questions that have an answer."""
    saved = work / f"{folder.name} {name}.json"
    if not saved.exists():
        lines = (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
        questions = [question for question in map(json.loads, lines) if question["pages"]]
        is_large = len(pages_by_pypdf(folder / "docs")) > _LARGEST_IN_FLOAT32
        peer = PlainRecipe(int8=is_large) if name == PEERS[0] else HaystackHybrid()
        peer.index(folder / "docs", korean=not questions[0]["question"].isascii())
        ranked = {q["id"]: peer.search(q["question"], q.get("within")) for q in questions}
        saved.write_text(json.dumps(ranked))
    rankings = json.loads(saved.read_text())
    return {key: [(file, page) for file, page in places] for key, places in rankings.items()}
