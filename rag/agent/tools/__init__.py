"""The agent's tools. A tool's docstring is the manual that the model reads."""
