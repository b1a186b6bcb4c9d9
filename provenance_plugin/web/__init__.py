"""The pages and the REST endpoints."""
