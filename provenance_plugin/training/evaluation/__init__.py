"""Measures the networks on users' own photographs and labels."""
