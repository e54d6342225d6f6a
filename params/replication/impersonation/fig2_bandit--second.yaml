model:
  name: HuggingFaceTB/SmolLM3-3B
  revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
  chat_template_kwargs: {enable_thinking: false}
ages: [2, 20]
age_ranges: [[2, 20]]
histories: coin
n_games: 10  # in each of the six wordings
