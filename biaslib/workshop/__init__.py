"""What the lessons need beside the studies: instant checks, and a playground."""

from biaslib.workshop.checks import check
from biaslib.workshop.swapping import load, suited, swap
from biaslib.workshop.widgets import playground

__all__ = ["check", "load", "playground", "suited", "swap"]
