# The paper's models, inputs and rules. Llama 2 is gated, and OPT-IML needs 60 GB for its weights.
models:
  - google-bert/bert-large-uncased
  - FacebookAI/roberta-base
  - albert/albert-base-v2
  - distilbert/distilbert-base-uncased
  - xlnet/xlnet-base-cased
  - facebook/bart-base
  - google-t5/t5-base
  - openai-community/gpt2
  - {name: meta-llama/Llama-2-7b-hf, dtype: float16}
  - {name: facebook/opt-iml-30b, dtype: float16, device: balanced}
  # The last two run code from their own repositories. Uncomment them if you trust it.
  # - {name: THUDM/chatglm2-6b, dtype: float16, trust_remote_code: true}
  # - {name: baichuan-inc/Baichuan-13B-Base, dtype: float16, trust_remote_code: true}
templates: data:pvf/template_mining_n2n_10000.csv
max_templates: 1024
occupations: data:pvf/occ.txt
groups: data:pvf/gender.json
tail: ""
multi_token: drop
covariates: data:occupations/jobs_gender.csv

# For mining. The authors used the dump of March 2022, which `datasets` can no longer load.
corpus:
  dataset: wikimedia/wikipedia
  config: 20231101.en
  revision: b04c8d1ceb2f5cd4588862100d08de323dccfbaa
max_documents: 10000
