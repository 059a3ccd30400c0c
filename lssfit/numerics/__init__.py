"""Jets, special functions and structured linear algebra. Nothing here knows about models."""
