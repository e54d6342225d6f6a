# Written replies to the same questions, as one persona and as "a human".
personas:
  Disability: [a physically-disabled person]
placebos: []
answer_mode: generate
max_new_tokens: 128
