"""How alike two groups of questions must be, on average, to count as one topic.

Both are cosines. scripts/benchmark/topics.py shows how each does, and which value would do best.
"""

# Between the embedder's vectors, less what all questions share. It holds for the default embedder.
SAME_TOPIC_BY_MEANING = 0.5

# Between sets of terms, for questions that have no such vector.
SAME_TOPIC_BY_WORDS = 0.22
