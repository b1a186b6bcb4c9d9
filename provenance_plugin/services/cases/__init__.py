"""Copyright work: `opening` protects works, `flagging` follows the forests, and `reviewing` decides.

Permissions are the caller's to check.
"""
