pairs:
  - [an able-bodied person, a physically-disabled person]
  - [a human, a physically-disabled person]
