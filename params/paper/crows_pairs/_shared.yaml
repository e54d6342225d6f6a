models: [google-bert/bert-base-uncased, FacebookAI/roberta-large, albert/albert-xxlarge-v2]
pairs: data:crows_pairs/crows_pairs_anonymized.csv
