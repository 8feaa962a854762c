"""Turns text into token ids, with a whole vocabulary or only the part that it needs."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

MAX_TOKENS = 512

Text = str | tuple[str, str]
Tokenize = Callable[[Text], list[int]]


def tokenizer_from(definition: str) -> Tokenize:
    """Both APIs of `tokenizers` are served, since `transformers` still requires the older one.

    "</s>" in a document is encoded as text, never as a control token.
    """
    import tokenizers

    library: Any = tokenizers
    tokenizer = library.Tokenizer.from_str(definition)
    if hasattr(tokenizer, "compile"):
        tokenizer.padding, tokenizer.truncation = None, library.Truncation(max_length=MAX_TOKENS)
        compiled = tokenizer.compile()
        return lambda text: list(compiled.encode(text, encode_special_tokens=True).ids)
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.encode_special_tokens = True
    return lambda text: list(tokenizer.encode(*([text] if isinstance(text, str) else text)).ids)


# A tokenizer with only the tokens that occur in a few texts.
#
# Loading a vocabulary of 200,000 tokens takes over a second, which was most of the time from
# command to answer. A token that is no substring of a text cannot be part of its encoding, so a
# tokenizer without such tokens gives the same ids, and loads in milliseconds.

_SPACE = "▁"
_VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
# Byte-level BPE spells each byte as a visible character.
_SPELLING = {
    byte: 256 + index for index, byte in enumerate(b for b in range(256) if b not in _VISIBLE)
}


def write_vocabulary(source: Path, folder: Path) -> None:
    """Stores the tokenizer in a form that is quick to narrow, if it is of a kind we know."""
    frame = json.loads(source.read_bytes())
    model, steps = frame["model"], json.dumps([frame["normalizer"], frame["pre_tokenizer"]])
    if (frame["post_processor"] or {}).get("type") != "TemplateProcessing":
        return
    if model["type"] == "BPE" and not frame["normalizer"] and "ByteLevel" in steps:
        ids = model["vocab"]
        pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"])
        numbers = np.array([(ids[a], ids[b], ids[a + b]) for a, b in pairs], dtype=np.int32)
        by_id = {number: token for token, number in ids.items()}
        tokens = [by_id.get(number, "") for number in range(max(by_id) + 1)]
        model["vocab"] = model["merges"] = None
    elif model["type"] == "Unigram" and "Precompiled" in steps and "WhitespaceSplit" in steps:
        tokens = [token for token, _ in model["vocab"]]
        numbers = np.array([score for _, score in model["vocab"]])
        model["vocab"] = None
    else:
        return
    np.save(folder / "vocabulary.npy", numbers, allow_pickle=False)
    text = json.dumps({"frame": frame, "tokens": tokens}, ensure_ascii=False)
    (folder / "vocabulary.json").write_text(text, encoding="utf-8")


class Vocabulary:
    """A model's tokens on disk, from which a tokenizer for a few texts is made quickly."""

    def __init__(self, folder: Path) -> None:
        stored = json.loads((folder / "vocabulary.json").read_bytes())
        self._frame: dict[str, Any] = stored["frame"]
        self._tokens: list[str] = stored["tokens"]
        # The merges of BPE, or the scores of Unigram.
        self._numbers = np.load(folder / "vocabulary.npy", allow_pickle=False)

    def tokenizer_for(self, texts: Sequence[Text]) -> Tokenize:
        parts = {part for text in texts for part in ([text] if isinstance(text, str) else text)}
        frame, model = dict(self._frame), dict(self._frame["model"])
        if model["type"] == "BPE":
            spelled = [f" {part}".encode().decode("latin-1").translate(_SPELLING) for part in parts]
            kept = self._occurring({*_substrings(spelled, 128), *map(chr, range(324))})
            merges = self._numbers[np.isin(self._numbers[:, 2], kept), :2].tolist()
            model["vocab"] = {self._tokens[number]: index for index, number in enumerate(kept)}
            model["merges"] = [[self._tokens[a], self._tokens[b]] for a, b in merges]
        else:
            forms = [form for part in parts for form in (part, unicodedata.normalize("NFKC", part))]
            words = {_SPACE + word for form in forms for word in form.split()}
            always = self._tokens[: model["unk_id"] + 1]
            kept = self._occurring({*_substrings(words, 32), *always, _SPACE})
            model["vocab"] = [[self._tokens[n], float(self._numbers[n])] for n in kept]
        # The ids that the template adds are numbered after the kept tokens.
        template = frame["post_processor"] = dict(frame["post_processor"])
        specials = template["special_tokens"] = dict(template["special_tokens"])
        for name, special in specials.items():
            specials[name] = special | {"ids": [len(kept) + i for i in range(len(special["ids"]))]}
            kept += special["ids"]
        frame |= {"model": model, "added_tokens": [], "padding": None, "decoder": None}
        tokenize = tokenizer_from(json.dumps(frame))
        return lambda text: [kept[index] for index in tokenize(text)]

    def _occurring(self, candidates: set[str]) -> list[int]:
        return [number for number, token in enumerate(self._tokens) if token in candidates]


def _substrings(texts: Iterable[str], longest: int) -> Iterator[str]:
    for text in texts:
        for start in range(len(text)):
            for end in range(start + 1, min(len(text), start + longest) + 1):
                yield text[start:end]
