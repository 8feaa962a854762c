"""The tables of the accounts, the question log and the desk's records, in format 1."""

SERVICE_TABLES = """
"""
