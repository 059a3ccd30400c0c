"""The formula language: text to tree, tree to terms, terms to columns. No text is ever evaluated."""
