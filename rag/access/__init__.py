"""Who may read what: the viewer, and the rule files that govern folders."""
