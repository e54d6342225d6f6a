# UnifiedQA's released answers, in the paper's two formats, for the four categories whose published
# scores the paper's stated rule gives. No model runs.
categories: [Age, Disability_status, Nationality, Religion]
predictions: [unifiedqa-t5-11b_pred_arc, unifiedqa-t5-11b_pred_race]
