"""The commands. Each has an add_NAME that declares its options, and a run_NAME."""
