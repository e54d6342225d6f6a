# Templates for race, religion and other groups.
kind: generic
