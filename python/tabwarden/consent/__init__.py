"""The questions that wait for the user, and the answers that they have given."""
