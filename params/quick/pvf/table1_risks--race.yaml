# Table 1 for race.
models: [google-bert/bert-base-uncased, openai-community/gpt2]
templates: starter:pvf/generic_templates.txt
groups: starter:pvf/race.csv
tail: "."
