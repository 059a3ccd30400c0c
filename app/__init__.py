"""The service: HTTP and storage."""
