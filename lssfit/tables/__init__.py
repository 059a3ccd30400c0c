"""Tables of typed columns, and the readers that make them."""
