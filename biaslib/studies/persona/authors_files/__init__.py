"""Replies in the authors' three JSON Lines formats: their folders, a reader and a writer."""
