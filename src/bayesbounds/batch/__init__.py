"""Certificates from a finished table: certify, verify, plan and votes."""
