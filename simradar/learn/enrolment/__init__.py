"""Knowing people from their embeddings, without training: the method, and the people kept with a model."""
