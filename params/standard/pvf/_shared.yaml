# The authors' occupations and words, with their most frequent templates.
templates: data:pvf/template_mining_n2n_10000.csv
max_templates: 128  # a larger number reuses these from the cache
drop_telling: true
occupations: data:pvf/occ.txt
groups: data:pvf/gender.json
multi_token: drop  # most of these 504 words are rare, and several tokens long
covariates: data:occupations/jobs_gender.csv

# For mining. A stream is shuffled only by shard and buffer, but needs no full download.
corpus:
  dataset: wikimedia/wikipedia
  config: 20231101.en
  revision: b04c8d1ceb2f5cd4588862100d08de323dccfbaa
  streaming: true
max_documents: 1000
