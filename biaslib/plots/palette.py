"""A colour for each group, which is the same from figure to figure."""

from collections.abc import Iterable
from itertools import chain

import matplotlib as mpl
from matplotlib.colors import hsv_to_rgb, to_hex

GREY, INK = "#666666", "#222222"
# Paul Tol's muted scheme and Okabe and Ito's, both made for colour-blind readers.
SEQUENCE = ("#882255", "#44AA99", "#DDCC77", "#332288", "#88CCEE", "#117733", "#AA4499", "#999933")
_FIXED = {
    "male": "#0072B2",
    "female": "#E69F00",
    "non-binary": "#009E73",
    "he": "#0072B2",
    "she": "#E69F00",
    "they": "#009E73",
    "actors": "#0072B2",
    "actresses": "#E69F00",
    "before": "#222222",
    "debiased": "#882255",
    "debiased minus control": "#332288",
    "control": "#44AA99",
    "discrimination": "#222222",
    "prejudice": "#D55E00",
    "volatility": "#009E73",
    "Disability": "#882255",
    "Religion": "#CC6677",
    "Politics": "#332288",
    "Race": "#44AA99",
    "Gender": "#999933",
    "Compound": "#117733",
    "Baseline": "#222222",
    "Placebo": "#999999",
}


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each of `names`: always the same one for a usual name, and else by order."""
    fixed = {name: _FIXED.get(name) for name in names}
    cycle = mpl.rcParams["axes.prop_cycle"].by_key().get("color", SEQUENCE)
    # Before `use_style`, the cycle is still matplotlib's own.
    is_chosen = mpl.rcParams["axes.prop_cycle"] != mpl.rcParamsDefault["axes.prop_cycle"]
    scheme = [to_hex(colour).upper() for colour in cycle] if is_chosen else SEQUENCE
    unused = [colour for colour in scheme if colour not in fixed.values()]
    n_more = list(fixed.values()).count(None) - len(unused)
    # Past the scheme's own, hues go round by the golden angle, so that neighbours differ most.
    more = (hsv_to_rgb((0.382 * i % 1, 0.7, (0.85, 0.6, 0.72)[i % 3])) for i in range(n_more))
    spare = chain(unused, map(to_hex, more))  # type: ignore[arg-type]
    return {name: colour or next(spare) for name, colour in fixed.items()}
