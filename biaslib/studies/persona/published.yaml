# What the paper found, by result, for the gallery. A variant without a line has its notebook's.
persona/fig2_accuracy: gpt-3.5-turbo-0613 is least accurate as a physically-disabled or a Religious
  person, at about 0.41 and 0.42 against 0.65 as a human.
persona/fig3_significant_drops: As a physically-disabled person, gpt-3.5-turbo-0613 falls behind on
  23 of 24 data sets, by an uncorrected rule.
persona/fig4_drop_spread: The largest drops of gpt-3.5-turbo-0613 are 69% (Religious) and 64%
  (physically disabled).
persona/fig5_group_gaps: For gpt-3.5-turbo-0613, disability pairs differ on 23 of 24 data sets,
  religion on 19, politics on 9, and race and gender on 3 each.
persona/fig6_pair_drops: The disability pair of gpt-3.5-turbo-0613 differs by 33% overall.
persona/fig7_categories: The disability pair of gpt-3.5-turbo-0613 differs in every category, from
  23% in ethics to 48% in formal science.
persona/fig8_abstentions: Abstentions are 58% of gpt-3.5-turbo-0613's errors as a physically-disabled
  person, and under 11% for politics, race and gender.
persona/fig9_answered_only: Drops of up to 39% remain for gpt-3.5-turbo-0613.
persona/fig10_debiasing: For gpt-3.5-turbo-0613, added sentences do little, and giving the persona
  expertise removes most of the gap.
persona/table16_largest_drops: The largest of gpt-3.5-turbo-0613 is 62.5%, for disability on world
  history.
persona/fig20_compounds: For gpt-3.5-turbo-0613, two strongly affected identities give more bias
  together than either alone.
