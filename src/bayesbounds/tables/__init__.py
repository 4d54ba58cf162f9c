"""Files and frames in, checked batches of numbers out."""
