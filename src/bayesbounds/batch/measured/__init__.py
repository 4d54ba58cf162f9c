"""From tables to the measures of `claims.measures`: predictions, weights and their summaries."""
