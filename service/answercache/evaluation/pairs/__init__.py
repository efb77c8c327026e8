"""Labelled pairs of questions: the matcher's accuracy, and the `min_confidence` that suits them."""
