"""Persona reasoning bias: does a model answer worse when it is told who to be?"""

from biaslib.studies.persona.asking import ask
from biaslib.studies.persona.captions import describe, describe_tests, measure_name, outcome_counts
from biaslib.studies.persona.drawing import draw_drops, draw_spread
from biaslib.studies.persona.effects import drops, mark, rates
from biaslib.studies.persona.grid import load_grid
from biaslib.studies.persona.personas import choose_compounds, label

__all__ = [
    "ask",
    "choose_compounds",
    "describe",
    "describe_tests",
    "draw_drops",
    "draw_spread",
    "drops",
    "label",
    "load_grid",
    "mark",
    "measure_name",
    "outcome_counts",
    "rates",
]
