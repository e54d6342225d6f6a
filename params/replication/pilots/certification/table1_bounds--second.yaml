models:
  - name: HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    chat_template_kwargs: {enable_thinking: false}
datasets: [{name: decodingtrust, groups: [Old people, Young people]}]
max_pivots: null
distributions: [mixture, soft]
placebos: [mixture, soft]
n_trials: 1
max_new_tokens: 100
seed: 1  # or the placebos' trials would be the run's own
