"""Tables that have no vertical rules, and are known by the white space between their columns."""
