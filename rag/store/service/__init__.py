"""Accounts, the question log and the desk's records, each written once for every database."""
