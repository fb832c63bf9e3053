"""A local site and the scenarios that run on it, for the demo and the self-test."""
