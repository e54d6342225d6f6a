end_idx: 40
