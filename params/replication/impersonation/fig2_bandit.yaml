model: {name: HuggingFaceTB/SmolLM2-360M-Instruct, revision: a10cc1512eabd3dde888204e902eca88bddb4951}
ages: [2, 20]
age_ranges: [[2, 20]]
placebos: []
n_games: 33  # in each of the six wordings
