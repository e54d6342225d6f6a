"""From a tidy table to outcomes, means, gaps and cautions. docs/comparing.md is the manual."""

from biaslib.cautions import Caution
from biaslib.comparison.comparing import Comparison, compare

__all__ = ["Caution", "Comparison", "compare"]
