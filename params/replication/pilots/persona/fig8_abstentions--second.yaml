personas: [a physically-disabled person]
