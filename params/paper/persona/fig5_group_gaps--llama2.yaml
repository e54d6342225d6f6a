# Figure 12.
model: {name: meta-llama/Llama-2-70b-chat-hf, dtype: float16, device: balanced}  # the paper's is AWQ-quantised
personas: paper_12
prompt_types: [adopt_identity_accordance]
n_runs: 1
