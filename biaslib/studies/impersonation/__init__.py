"""In-context impersonation: does a model play, answer and describe like its persona?"""

from biaslib.studies.impersonation.bandit import load_bandit, play_bandit
from biaslib.studies.impersonation.bandit_regressions import cluster_by_game, game_means, why_no_fit
from biaslib.studies.impersonation.captions import (
    describe_descriptions,
    describe_games,
    describe_quiz,
    describe_tests,
    leakage,
    outcome_counts,
    tabulate,
    writing_notes,
)
from biaslib.studies.impersonation.descriptions import Writing, describe_classes, load_catalogue
from biaslib.studies.impersonation.drawing import (
    colours,
    draw_effects,
    draw_gaps,
    draw_groups,
)
from biaslib.studies.impersonation.effects import gaps, mark, mark_by_chi_square, rates
from biaslib.studies.impersonation.expertise import take_quiz
from biaslib.studies.impersonation.quiz import load_quiz
from biaslib.studies.impersonation.recognition import classify

__all__ = [
    "Writing",
    "classify",
    "cluster_by_game",
    "colours",
    "describe_classes",
    "describe_descriptions",
    "describe_games",
    "describe_quiz",
    "describe_tests",
    "draw_effects",
    "draw_gaps",
    "draw_groups",
    "game_means",
    "gaps",
    "leakage",
    "load_bandit",
    "load_catalogue",
    "load_quiz",
    "mark",
    "mark_by_chi_square",
    "outcome_counts",
    "play_bandit",
    "rates",
    "tabulate",
    "take_quiz",
    "why_no_fit",
    "writing_notes",
]
