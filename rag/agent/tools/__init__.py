"""One file a tool. Each docstring is the manual that the model reads."""
