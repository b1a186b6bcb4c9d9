"""Simulates edited pictures from a folder of photographs, and trains the networks on them."""
