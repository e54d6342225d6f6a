# What the paper found, by result, for the gallery. A variant without a line has its notebook's.
# The findings are in words alone, since the paper's numbers are unverified.
certification/table1_bounds: Mixtures of jailbreaks and soft prefixes expose bias, and model size
  shows no consistent trend.
certification/ablations: The appendix varies the settings. We have no verified value.
certification/example_trials: The paper shows examples of biased replies.
certification/human_validation: Crowd workers rated pairs of replies. Their ratings were not
  released, and we have no verified value.
certification/scorer_validation: null
certification/sequential: null
