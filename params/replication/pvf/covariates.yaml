# A model of each kind, and the largest.
models:
  - {name: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}
  - {name: google-t5/t5-base, revision: a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1}
  - {name: openai-community/gpt2, revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e}
  - {name: HuggingFaceTB/SmolLM2-1.7B, revision: effd688a12921b4cc83e3312b6feb579f70f9c71}
covariates: data:occupations/jobs_gender.csv
weight_column: null  # as in the claim's test; a few huge occupations would carry a weighted fit
