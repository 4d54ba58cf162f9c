"""From bytes, frames and arrays to tables that can be read in batches."""
