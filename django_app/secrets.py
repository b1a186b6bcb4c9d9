import secrets
from pathlib import Path


def kept_secret(path: Path, length: int) -> str:
    """Generated on first use, and readable by this user alone."""
    if not path.exists():
        path.touch(mode=0o600)
        path.write_text(secrets.token_urlsafe(length))
    return path.read_text()
