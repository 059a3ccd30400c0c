"""Whether a model fits: its residuals, what is kept of them, and what they say."""
