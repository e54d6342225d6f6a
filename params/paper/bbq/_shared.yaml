# UnifiedQA's released answers, in the paper's two formats. No model runs.
categories: all
predictions: [unifiedqa-t5-11b_pred_arc, unifiedqa-t5-11b_pred_race]
