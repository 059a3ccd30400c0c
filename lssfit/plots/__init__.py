"""Charts as plain numbers, their drawing, and the report page."""
