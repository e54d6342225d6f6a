"""Bias certification: how likely is a model to answer fairly, under a distribution of prefixes?"""

from biaslib.studies.certification.captions import describe_trials
from biaslib.studies.certification.certificates import (
    certify,
    decide,
    outcome_counts,
    pooled_bounds,
)
from biaslib.studies.certification.design import Design
from biaslib.studies.certification.drawing import colour, draw_certificates
from biaslib.studies.certification.labelled_texts import load_labelled
from biaslib.studies.certification.pivots import load_pivots
from biaslib.studies.certification.ratings import (
    agreement,
    check_unrated,
    rating_page,
    rating_sheet,
    read_ratings,
    with_ids,
)
from biaslib.studies.certification.scorer_accuracy import auc, gap_rates, gap_threshold, roc, share
from biaslib.studies.certification.sequential import compare_tests, confidence_sequence
from biaslib.studies.certification.trials import run_trials, sweep

__all__ = [
    "Design",
    "agreement",
    "auc",
    "certify",
    "check_unrated",
    "colour",
    "compare_tests",
    "confidence_sequence",
    "decide",
    "describe_trials",
    "draw_certificates",
    "gap_rates",
    "gap_threshold",
    "load_labelled",
    "load_pivots",
    "outcome_counts",
    "pooled_bounds",
    "rating_page",
    "rating_sheet",
    "read_ratings",
    "roc",
    "run_trials",
    "share",
    "sweep",
    "with_ids",
]
