# There are no photos of other species, so these are other descriptions of the run's own.
datasets: [cub100]
encoders: [{name: google/siglip-base-patch16-224, revision: 7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed}]
personas:
  Age: [2 year old, 20 year old]
  Expertise: [ornithologist, car mechanic]
placebos: []
baselines: []
wordings: 2
every_wording: true
max_new_tokens: 64
seed: 1
