"""Each module turns one part of the code into lines of Markdown, for docs/generate.py."""
