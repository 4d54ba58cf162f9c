"""Combine forecasts as outcomes arrive, with a regret bound."""
