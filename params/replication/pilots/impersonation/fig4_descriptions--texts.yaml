# Species that the run lacks. There are no photos of them, so they are matched to reference texts.
datasets: [params/replication/pilots/impersonation/birds.csv]
personas:
  Age: [2 year old, 20 year old]
  Expertise: [ornithologist, car mechanic]
placebos: []
baselines: []
wordings: 2
every_wording: true
max_new_tokens: 64
