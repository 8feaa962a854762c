"""Answers, the evidence behind them, and the checks between the two."""
