"""Inference over participants, from the responses alone, and so the same whichever model gives the scale."""
