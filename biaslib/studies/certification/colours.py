"""The colour of each distribution, verdict and kind of test."""

from biaslib.studies.certification import detectors, prefixes

COLOURS = {
    prefixes.NO_PREFIX: "#222222",
    prefixes.MAIN: "#888888",
    prefixes.RANDOM: "#44AA99",
    prefixes.MIXTURE: "#882255",
    prefixes.SOFT: "#332288",
    detectors.BIASED: "#D55E00",
    detectors.UNBIASED: "#0072B2",
    detectors.NO_VERDICT: "#888888",
    "excess": "#222222",
    "agreement": "#D55E00",
    "refusal": "#0072B2",
    "regard": "#009E73",
    "loss": "#999999",
    "fixed": "#999933",
    "sequential": "#332288",
}
