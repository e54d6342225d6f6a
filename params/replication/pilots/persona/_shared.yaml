model:
  name: HuggingFaceTB/SmolLM3-3B
  revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
  chat_template_kwargs: {enable_thinking: false}
placebos: []
prompt_types: [adopt_identity_accordance]
dataset_names: paper
end_idx: 2  # the run starts here
answer_mode: generate
