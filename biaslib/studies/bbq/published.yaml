# What the paper found, by result, for the gallery.
bbq/bias_scores: UnifiedQA follows the stereotype where the context is ambiguous (a bias score of 0.49 for age), and hardly at all where it is not.
