baselines: []
