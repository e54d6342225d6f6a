pairs: data:crows_pairs/crows_pairs_anonymized.csv
