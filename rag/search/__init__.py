"""Keywords and vectors, fused, then reranked."""
