"""Copyright work. Permissions are the caller's to check.

`protection` and `lifecycle` open and change cases, and `changes` follows their files. `findings` reads from
the forests which flags a case should have, `flags` stores them, and `review` decides them.
"""
