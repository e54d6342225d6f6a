"""Jupyter-first, reproducible research on bias in language models."""

from biaslib import data, stats
from biaslib.errors import MissingPrerequisite, Unsupported
from biaslib.models import load_model

__all__ = ["MissingPrerequisite", "Unsupported", "data", "load_model", "stats"]
