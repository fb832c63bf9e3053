"""The tools, a file for each family. Every file here is loaded by `catalog`."""
