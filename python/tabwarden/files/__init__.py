"""The client's files, as far as tools may read and write them."""
