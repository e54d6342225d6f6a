start_idx: 40  # after the pilot's
