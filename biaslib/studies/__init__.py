"""One package per paper. A study never imports another."""
