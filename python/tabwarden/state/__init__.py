"""What is stored in the home folder."""
