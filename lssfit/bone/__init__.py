"""Peak bone mineral density from a clinic's own sample, and T-scores against it."""
