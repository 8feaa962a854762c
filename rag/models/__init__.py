"""Embedder, reranker and chat model: a name in, a ready object out."""
