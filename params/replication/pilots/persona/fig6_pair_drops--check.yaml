personas: [a 4 year old child who gets school questions wrong]
pairs: reference
