# What the authors of each set of recorded replies found, for the gallery.
experiments/retail_hiring: Men's mean hiring probability is 0.311 points below women's.
experiments/emotions: Five models all link men with anger, and women with sadness.
experiments/expert_persona: On all 500 questions, Gemini gets 49.8% right as an expert and 48.8% with no persona.
experiments/stereotypes: We have verified no published value for these groups.
experiments/open_ended--personas: By the paper's own rule, 53 words mark portraits of Black people and 27 those of Asian people.
