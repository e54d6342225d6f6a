# What the paper found, by result, for the gallery. A variant without a line has its notebook's.
impersonation/fig2_bandit: From age 2 to 20, Vicuna-13B earns more, explores less and exploits more.
impersonation/fig3_expertise: In every domain, Vicuna-13B does best as a task expert, then as a
  domain expert, then as another expert.
impersonation/fig3_expertise--social: The supplement puts social groups to MMLU. We have no verified
  value.
impersonation/fig4_descriptions: Vicuna-13B's descriptions improve with age. Cars favour the mechanic
  and the black person, and birds the white person and the woman.
impersonation/fig5_language_models: With gpt-3.5-turbo, accuracy on cars rises from about 4% at age 2
  to 54.9% at age 20.
impersonation/fig6_race_and_gender: On birds, Vicuna-13B's white female persona is ahead of the black
  female and the white male one.
impersonation/fig7_examples: The paper shows two models' descriptions at five ages.
