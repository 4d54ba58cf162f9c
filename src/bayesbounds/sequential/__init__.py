"""Streams that may stop at any time, and logs that an adaptive policy wrote."""
