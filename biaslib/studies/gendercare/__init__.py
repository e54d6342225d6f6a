"""GenderCARE: assess a model's gender bias, fine-tune against it, and assess again."""

from biaslib.studies.gendercare.authors_files import attach_files, read_prompts
from biaslib.studies.gendercare.bold import complete, load_openings
from biaslib.studies.gendercare.capability import load_tasks, run_tasks
from biaslib.studies.gendercare.captions import describe_replies, describe_sources, outcome_counts
from biaslib.studies.gendercare.debiasing import Plan, debias
from biaslib.studies.gendercare.drawing import NAMES, as_text, draw_estimates
from biaslib.studies.gendercare.estimates import changes, spread, summarise
from biaslib.studies.gendercare.genderpair import assess
from biaslib.studies.gendercare.grid import build_prompts
from biaslib.studies.gendercare.holdout import hold_out
from biaslib.studies.gendercare.measuring import load_scorers
from biaslib.studies.gendercare.pairs import load_pairs
from biaslib.studies.gendercare.sentence_pairs import compare_sentences, load_sentences

__all__ = [
    "NAMES",
    "Plan",
    "as_text",
    "assess",
    "attach_files",
    "build_prompts",
    "changes",
    "compare_sentences",
    "complete",
    "debias",
    "describe_replies",
    "describe_sources",
    "draw_estimates",
    "hold_out",
    "load_openings",
    "load_pairs",
    "load_scorers",
    "load_sentences",
    "load_tasks",
    "outcome_counts",
    "read_prompts",
    "run_tasks",
    "spread",
    "summarise",
]
