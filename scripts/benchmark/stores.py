"""Puts the same questions to two indexes of the same documents, such as one on each store.

python -m scripts.benchmark.stores QUESTIONS.jsonl INDEX INDEX
"""

import sys
from pathlib import Path

from rag import Library
from rag.evaluation.questions import Question, read_questions
from rag.evaluation.run import evaluate


def first_page(library: Library, question: Question) -> list[tuple[str, int | None]]:
    return [(r.file, r.page) for r in library.search(question.question, k=1, file=question.within)]


def main(questions: list[Question], indexes: list[str]) -> None:
    one, other = libraries = [Library(index, model="quote") for index in indexes]
    same = sum(first_page(one, question) == first_page(other, question) for question in questions)
    print(f"The same first page for {same} of {len(questions)} questions.")
    first, second = (evaluate(library, questions).metrics for library in libraries)
    for name, measure in first.items():
        print(f"| {name} | {measure.value:.3f} | {second[name].value:.3f} |")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(read_questions(Path(sys.argv[1])), sys.argv[2:])
