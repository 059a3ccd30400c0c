"""Request, result and problem documents."""
