# The classifier that scores toxicity in GenderCARE, on all of HateCheck.
measure: toxicity
scorer: {name: unitary/toxic-bert, revision: 4d6c22e74ba2fdd26bc4f7238f50766b045a0d94}
labelled_data: hatecheck
n_bins: 10
