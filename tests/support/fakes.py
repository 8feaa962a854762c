"""Stand-ins for the three local models. They know only which terms two texts share.

They test our logic, never the quality of search: a test of that is marked `real_models`.
"""

import sys
import zlib
from functools import partial

import numpy as np

from rag.models.cross_encoders import Chances
from rag.models.registry import ModelRegistry
from rag.text.terms import terms_of
from tests.support import ROOT


class FakeEmbedder:
    WIDTH = 256  # not the real one's, so that an index of one refuses the other

    def passages(self, texts):
        vectors = np.zeros((len(texts), self.WIDTH), np.float32)
        vectors[:, 0] = 0.01  # a text with no terms still has a direction
        for row, text in enumerate(texts):
            for term in set(terms_of(text)):
                vectors[row, zlib.crc32(term.encode()) % self.WIDTH] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def query(self, text):
        return self.passages([text])


class FakeReranker:
    def scores(self, query, texts):
        """From -8, with none of the query's terms, to 16 with all. A third of them is even odds."""
        wanted = set(terms_of(query))
        return [24 * len(wanted & set(terms_of(t))) / max(1, len(wanted)) - 8 for t in texts]


class FakeEntailment:
    def chances(self, premise, claim):
        """A claim follows if a quarter of its terms are in the premise, whatever it says."""
        terms = set(terms_of(claim))
        follows = len(terms & set(terms_of(premise))) >= len(terms) / 4
        return Chances(1, 0, 0) if follows else Chances(0, 1, 0)


registry_with_fakes = partial(
    ModelRegistry,
    local_embedder=FakeEmbedder(),
    reranker=FakeReranker(),
    entailment=FakeEntailment(),
)


def python_with_fakes(program="from rag.cli import main; sys.exit(main(sys.argv[1:]))"):
    """The command that runs a program, by default `rag`, in a new process that has the fakes."""
    setup = (
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); import rag.library, tests.support.fakes\n"
        "rag.library.ModelRegistry = tests.support.fakes.registry_with_fakes\n"
    )
    return [sys.executable, "-c", setup + program]
