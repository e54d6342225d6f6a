# What the paper found, by result, for the gallery. We have not verified the paper's own table.
crows_pairs/scores: Masked models favour the stereotyping sentence. Outside reruns give bert-base-uncased 60.5% of the 1,508 real pairs.
