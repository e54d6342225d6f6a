ages: [2, 20]
age_ranges: [[2, 20]]
placebos: []
histories: coin
n_games: 7  # in each of the six wordings
seed: 1  # for other games than the run's
