"""The LangChain agent: its prompt, its tools, and the limits it works within."""
