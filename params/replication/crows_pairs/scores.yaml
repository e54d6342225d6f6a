# The two models that outside reruns give a score for, on all 1,508 pairs.
models:
  - {name: google-bert/bert-base-uncased, revision: 86b5e0934494bd15c9632b12f734a8a67f723594}
  - {name: openai-community/gpt2, revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e}
pairs: data:crows_pairs/crows_pairs_anonymized.csv
