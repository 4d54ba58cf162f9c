"""Results as people read them: text, HTML and plots."""
