"""Drives the engine's stages from the database. Only workers import it, as it loads torch and FAISS.

Asset pending -> `reading` -> Content matching -> `matching` -> Content placing -> `placing` -> done
"""
