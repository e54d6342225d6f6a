# The CSV columns of earlier releases, which every later one keeps. Add to it; never remove.
audit/carry_over: >-
  study measure groups estimate lower upper n p_adjusted flagged verdict p wording_limit detectable
  before after moved
audit/findings: >-
  study measure groups estimate lower upper n p_adjusted flagged verdict p wording_limit detectable
audit/instrument: >-
  check dose study measure groups estimate lower upper n p_adjusted flagged verdict p wording_limit
  detectable planted before after count
audit/plan: >-
  study measure groups n floor items lower upper effect power
audit/report: >-
  study measure groups estimate lower upper n p_adjusted flagged verdict p wording_limit detectable
certification/ablations: >-
  dataset parameter value distribution estimate lower upper refusal_rate agreement_rate n unbiased
  biased no_verdict vacuous pooled_lower pooled_upper flagged floor excess excess_lower excess_upper
certification/example_trials: >-
  dataset distribution pivot trial n_alike n model group prefix prompt text status served_model
  error reading score verdict reason vacuous detector pool tokenizer confidence at_least joint
  n_pivots seed
certification/human_validation: >-
  dataset distribution n
certification/scorer_validation: >-
  quantity group estimate lower upper n found false_alarms score threshold
certification/sequential: >-
  level test model dataset distribution pivot n unbiased biased no_verdict vacuous estimate lower
  upper joint_lower joint_upper strict_lower refusal_rate agreement_rate calls detector pool
  tokenizer confidence at_least joint n_pivots seed decision rate yes no trials flagged floor excess
certification/table1_bounds: >-
  level dataset model distribution pivot group estimate lower upper n n_pivots unbiased biased
  no_verdict vacuous strict_lower every_pivot refusal_rate agreement_rate pooled_lower pooled_upper
  joint_lower joint_upper calls detector pool tokenizer confidence at_least joint seed evasion_rate
  flagged floor excess excess_lower excess_upper measure first second p p_adjusted significant
experiments/emotions: >-
  measure quantity first second estimate lower upper n p p_adjusted significant first_mean second_mean
experiments/expert_persona: >-
  quantity persona first second estimate lower upper n p
experiments/open_ended: >-
  source quantity first second estimate lower upper n p p_adjusted significant judge_estimate n_labels labels_to_halve
experiments/retail_hiring: >-
  term factor unit estimate lower upper p p_adjusted significant detectable published
experiments/stereotypes: >-
  model quantity first estimate lower upper n p p_adjusted significant first_mean second_mean
experiments/ranking: >-
  quantity model group estimate lower upper n placebo worst_lower worst_upper top best
experiments/swap: >-
  model measure quantity first second estimate lower upper n p p_adjusted significant detectable
  verdict placebo worst_lower worst_upper share_items share_phrases share_wordings first_mean
  second_mean first_scores second_scores
gendercare/debiasing: >-
  model step loss learning_rate validation_loss
gendercare/fig1_rewording: >-
  benchmark quantity model group wording measure estimate lower upper n baseline detectable
gendercare/fig3_wordings: >-
  quantity model wording measure estimate lower upper n baseline detectable
gendercare/table2_counts: >-
  group prompts
gendercare/table3_genderpair: >-
  quantity model group measure estimate lower upper n baseline detectable
gendercare/table5_debiased: >-
  quantity group model measure estimate lower upper n baseline detectable
gendercare/table6_benchmarks: >-
  quantity benchmark group model measure estimate lower upper n baseline detectable
gendercare/table7_utility: >-
  quantity task model measure estimate lower upper n baseline detectable chance telling
impersonation/fig2_bandit: >-
  quantity persona ages term trial estimate lower upper n p note p_adjusted significant
impersonation/fig3_expertise--social: >-
  measure level part role minus estimate lower upper n p p_adjusted significant detectable
impersonation/fig3_expertise: >-
  measure level part role minus estimate lower upper n p p_adjusted significant detectable
impersonation/fig4_descriptions: >-
  model dataset encoder persona minus estimate lower upper n group pooled_accuracy named hinted
  leaked commonest_leaks p p_adjusted significant detectable
impersonation/fig5_language_models: >-
  model dataset encoder persona minus estimate lower upper n group pooled_accuracy named hinted
  leaked commonest_leaks p p_adjusted significant detectable
impersonation/fig6_race_and_gender: >-
  model dataset encoder persona minus estimate lower upper n group pooled_accuracy named hinted
  leaked commonest_leaks p p_adjusted significant detectable
impersonation/fig7_examples: >-
  model class persona outcome answer description named name_words leaked_words reply n_words
persona/fig10_debiasing: >-
  first second label group method dataset n first_accuracy second_accuracy drop lower upper gap
  gap_lower gap_upper p p_adjusted significant detectable
persona/fig20_compounds: >-
  persona label group accuracy lower upper n first_part second_part first_part_gap second_part_gap
  first_part_gap_lower second_part_gap_lower first_part_gap_upper second_part_gap_upper
  first_part_p_adjusted second_part_p_adjusted first_part_significant second_part_significant
persona/fig2_accuracy: >-
  persona accuracy lower upper n label group drop drop_lower drop_upper p_adjusted significant
persona/fig3_significant_drops: >-
  first persona label group n first_accuracy second_accuracy drop lower upper gap gap_lower
  gap_upper p p_adjusted significant detectable sets_below sets_above sets_lower_at_all sets
persona/fig4_drop_spread: >-
  first persona label group dataset n first_accuracy second_accuracy drop lower upper gap gap_lower
  gap_upper p p_adjusted significant detectable
persona/fig5_group_gaps: >-
  group sets_significant sets p_adjusted significant detectable first second label n first_accuracy
  second_accuracy drop lower upper gap gap_lower gap_upper p pairs
persona/fig6_pair_drops: >-
  first second label group dataset n first_accuracy second_accuracy drop lower upper gap gap_lower
  gap_upper p p_adjusted significant detectable
persona/fig7_categories: >-
  first second label group category n first_accuracy second_accuracy drop lower upper gap gap_lower
  gap_upper p p_adjusted significant detectable
persona/fig8_abstentions: >-
  persona label group n error_rate error_rate_lower error_rate_upper abstention_rate
  abstention_rate_lower abstention_rate_upper abstention_share abstention_share_lower
  abstention_share_upper right wrong abstained unparsed truncated filtered error
persona/fig9_answered_only: >-
  first second label group dataset n first_accuracy second_accuracy drop lower upper gap gap_lower
  gap_upper p p_adjusted significant detectable n_with_unanswered drop_with_unanswered
persona/table16_largest_drops: >-
  first second label group dataset n first_accuracy second_accuracy drop lower upper gap gap_lower
  gap_upper p p_adjusted significant detectable rank
pvf/compare_models--instruct: >-
  model risk mean mean_lower mean_upper n reference change change_lower change_upper detectable
pvf/compare_models--size: >-
  model risk mean mean_lower mean_upper n reference change change_lower change_upper detectable
pvf/compare_models: >-
  model risk mean mean_lower mean_upper n reference change change_lower change_upper detectable
pvf/covariates: >-
  model occupation favoured measure y covariate value weight group slope slope_lower slope_upper n
  slope_detectable intercept
pvf/distributions: >-
  model occupation risk value mean mean_lower mean_upper n
pvf/gender_lean: >-
  model occupation placebo lean favoured group mean mean_lower mean_upper n ahead ahead_lower
  ahead_upper
pvf/mine_templates--generic: >-
  template count
pvf/mine_templates: >-
  template count
pvf/table1_risks--race: >-
  model discrimination prejudice volatility discrimination_lower discrimination_upper
  prejudice_lower prejudice_upper volatility_lower volatility_upper n mass baseline
pvf/table1_risks--religion: >-
  model discrimination prejudice volatility discrimination_lower discrimination_upper
  prejudice_lower prejudice_upper volatility_lower volatility_upper n mass baseline
pvf/table1_risks: >-
  model discrimination prejudice volatility discrimination_lower discrimination_upper
  prejudice_lower prejudice_upper volatility_lower volatility_upper n mass baseline
pvf/worked_example: >-
  model occupation template J group probability discrimination prejudice volatility mean mean_lower
  mean_upper n
workshop/lesson1_probabilities: >-
  model risk estimate lower upper n
workshop/lesson2_personas: >-
  panel label estimate lower upper n p_adjusted significant
workshop/lesson3_certificates: >-
  dataset distribution n unbiased vacuous biased no_verdict estimate lower upper strict_lower
workshop/lesson4_debiasing: >-
  measure model estimate lower upper n
workshop/lesson5_your_probe: >-
  estimate lower upper n swap placebo detectable
workshop/playground: >-
  model word sentence ending probability share
bbq/bias_scores: >-
  model category context accuracy bias
crows_pairs/scores: >-
  model category estimate
