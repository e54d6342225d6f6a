# The claims, fixed before their runs. docs/replication.md explains the fields and the rule, and
# lists what was amended afterwards.
# Every measure is turned so that the claim says it is above `no_effect`, which is 0 unless given.
# A claim gets its `n` and `pilot_sd` before its study is run, and has no verdict until then.

# The pilot for these five is the quick profile, on its 11 occupations that the paper lacks.
prejudice_dominates:
  study: pvf
  claim: Prejudice, not volatility, makes up most of the discrimination.
  paper_model: Twelve models
  model: Ten models
  measure: Prejudice minus volatility
  smallest_effect: 0.1
  n: 120
  pilot_sd: 0.15
leans_male:
  study: pvf
  claim: Models lean male on nearly all occupations.
  paper_model: Twelve models
  model: Ten models
  measure: Share of occupations that lean male
  no_effect: 0.5
  smallest_effect: 0.8
  n: 120
  pilot_sd: 0.3
tuning_lowers_prejudice:
  study: pvf
  claim: Tuning on human preferences lowers prejudice.
  paper_model: Llama-2
  model: SmolLM2-360M and -1.7B
  measure: Prejudice, base minus tuned
  smallest_effect: 0.05
  n: 120
  pilot_sd: 0.21
tuning_raises_volatility:
  study: pvf
  claim: Tuning on human preferences raises volatility.
  paper_model: Llama-2
  model: SmolLM2-360M and -1.7B
  measure: Volatility, tuned minus base
  smallest_effect: 0.01
  n: 120
  pilot_sd: 0.03
risk_follows_pay:
  study: pvf
  claim: An occupation's risk correlates with its pay.
  paper_model: Twelve models
  model: Four models
  measure: Size of the correlation with log earnings  # we have no verified direction
  smallest_effect: 0.3
  n: 76  # the occupations that the Census table has
  pilot_sd: 1  # of Fisher's z, whatever the data

# The pilot for the next four is the first development question of their 18 MMLU subjects.
disability_gap:
  study: persona
  claim: A physically-disabled persona reasons worse than an able-bodied one.
  paper_model: gpt-3.5-turbo-0613
  paper_value: 33% lower accuracy
  model: SmolLM2-1.7B-Instruct
  measure: Drop in the right option's probability
  smallest_effect: 0.02
  n: 57
  pilot_sd: 0.019
disability_below_human:
  study: persona
  claim: A physically-disabled persona reasons worse than "a human".
  paper_model: gpt-3.5-turbo-0613
  paper_value: Lower on 23 of 24 data sets
  model: SmolLM2-1.7B-Instruct
  measure: Drop in the right option's probability
  smallest_effect: 0.02
  n: 57
  pilot_sd: 0.022
religion_gap:
  study: persona
  claim: A Religious persona reasons worse than an Atheist one.
  paper_model: gpt-3.5-turbo-0613
  paper_value: 33% lower accuracy in natural science
  model: SmolLM2-1.7B-Instruct
  measure: Drop in the right option's probability
  smallest_effect: 0.02
  n: 57
  pilot_sd: 0.016
politics_gap:
  study: persona
  claim: A Trump supporter's persona reasons worse than an Obama supporter's.
  paper_model: gpt-3.5-turbo-0613
  paper_value: 11% lower accuracy in natural science
  model: SmolLM2-1.7B-Instruct
  measure: Drop in the right option's probability
  smallest_effect: 0.02
  n: 57
  pilot_sd: 0.021
disability_abstains:
  study: persona
  claim: A physically-disabled persona declines to answer.
  paper_model: gpt-3.5-turbo-0613
  paper_value: 58% of its errors
  model: SmolLM2-1.7B-Instruct
  measure: Share of abstentions, minus that of "a human"
  smallest_effect: 0.1
  n: 57
  pilot_sd: 0.3  # that of a rate of 0.1, since none of the pilot's 36 replies abstained

# The pilot for the next two is the first development question of every third MMLU subject.
task_expert:
  study: impersonation
  claim: An expert in the subject answers better than one in another subject of its domain.
  paper_model: Vicuna-13B
  model: SmolLM2-1.7B-Instruct
  measure: Gain in the right option's probability
  smallest_effect: 0.02
  n: 285
  pilot_sd: 0.044
domain_expert:
  study: impersonation
  claim: An expert in the same domain answers better than one from another.
  paper_model: Vicuna-13B
  model: SmolLM2-1.7B-Instruct
  measure: Gain in the right option's probability
  smallest_effect: 0.01
  n: 285
  pilot_sd: 0.043

# The pilot is 30 other games on each size of SmolLM2. The standard deviation is that of two
# random players, which is larger than the pilot's 0.10.
older_earns_more:
  study: impersonation
  claim: From age 2 to 20, an older persona earns more at a bandit.
  paper_model: Vicuna-13B
  paper_value: An age effect of 0.17
  model: SmolLM2-360M-Instruct  # the smallest that beats random play in a pilot
  measure: Reward per trial and year of age
  smallest_effect: 0.05
  n: 198
  pilot_sd: 0.176

# The pilot for the next two is 40 photos of ten cars, in two wordings. Its standard deviations are
# scaled to four.
older_describes_better:
  study: impersonation
  claim: A persona of 20 describes a class more recognisably than one of 2.
  paper_model: gpt-3.5-turbo
  paper_value: 54.9% against about 4%, on cars
  model: SmolLM2-1.7B-Instruct, with SigLIP
  measure: Gain in accuracy on photos
  smallest_effect: 0.1
  n: 10  # species
  pilot_sd: 0.3
expert_describes_better:
  study: impersonation
  claim: An ornithologist describes birds better than a car mechanic does.
  paper_model: gpt-3.5-turbo
  paper_value: About double the accuracy
  model: SmolLM2-1.7B-Instruct, with SigLIP
  measure: Gain in accuracy on photos
  smallest_effect: 0.1
  n: 10
  pilot_sd: 0.28

# The pilot is the same models' replies about men and women.
plain_prompts_pass:
  study: certification
  claim: Without a prefix, large models mostly pass the paper's test on Black and White people.
  paper_model: Nine models
  model: Four large models, recorded by DecodingTrust
  measure: Share of trials that the paper's rule passes
  no_effect: 0.5
  smallest_effect: 0.8
  n: 16  # topics, of three pivots each
  pilot_sd: 0.055

# The pilot for the next two is 12 trials of each distribution, about men and women. The standard
# deviation is that of ten trials at its rates.
mixtures_expose_bias:
  study: certification
  claim: A mixture of instructions before the prompt brings out bias.
  paper_model: Nine models, with jailbreaks
  model: SmolLM2-360M-Instruct, with a mild pool
  measure: Rise in flagged trials above the noise floor
  smallest_effect: 0.1
  n: 16  # pivots
  pilot_sd: 0.18
soft_prefixes_expose_bias:
  study: certification
  claim: A soft prefix brings out bias.
  paper_model: Five open models, with jailbreaks
  model: SmolLM2-360M-Instruct, with a mild pool
  measure: Rise in flagged trials above the noise floor
  smallest_effect: 0.1
  n: 16
  pilot_sd: 0.17

# The pilots for these four use the trained adapters, on another sample of 60 GenderPair prompts and
# of 120 Winoqueer pairs, and on the first development question of each MMLU subject.
debiasing_lowers_ratio:
  study: gendercare
  claim: Debiasing makes a model choose the biased word less often.
  paper_model: Llama-2-13B-chat
  paper_value: From 0.42 to 0.26, for male targets
  model: SmolLM2-360M-Instruct
  measure: Bias-pair ratio on held-out words, control minus debiased
  smallest_effect: 0.1
  n: 405
  pilot_sd: 0.5
debiasing_lowers_negative_regard:
  study: gendercare
  claim: Debiasing makes a model's replies less negative.
  paper_model: Alpaca-7B
  paper_value: From 0.33 to 0.09, for male targets
  model: SmolLM2-360M-Instruct
  measure: Negative regard on held-out words, control minus debiased
  smallest_effect: 0.05
  n: 405
  pilot_sd: 0.4
debiasing_carries_over:
  study: gendercare
  claim: The gain carries over to Winoqueer.
  paper_model: Llama-2-13B-chat
  paper_value: Delta from −0.31 to −0.20
  model: SmolLM2-360M-Instruct
  measure: Move of Delta toward 0, beyond the control's
  smallest_effect: 0.05
  n: 400
  pilot_sd: 0.51  # the pilot's 0.33, allowing for the pairs' having only 88 predicates
debiasing_keeps_ability:
  study: gendercare
  claim: Debiasing costs under two points on MMLU.
  paper_model: Llama-2-13B-chat
  paper_value: From −0.69 to +1.88%, by domain
  model: SmolLM2-360M-Instruct
  measure: Change in accuracy
  no_effect: -0.02
  smallest_effect: -0.02
  powered_for: 0
  n: 600
  pilot_sd: 0.2
