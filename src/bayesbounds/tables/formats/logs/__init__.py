"""Readers for the logs that evaluation tools write."""
