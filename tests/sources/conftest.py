import io

import pytest
from django.core.management import CommandError, call_command

from provenance_plugin.management.commands.provenance_scan import SOME_FILES_FAILED, Command


@pytest.fixture
def scan(transactional_db, monkeypatch):
    """Runs `provenance_scan` up to the analysis, which `drain` does. Gives what it complained of."""
    monkeypatch.setattr(Command, "_wait_for_analysis", lambda *arguments: None)

    def run_scan(*arguments):
        complaints = io.StringIO()
        try:
            call_command("provenance_scan", *arguments, verbosity=0, stderr=complaints)
        except CommandError as error:
            assert error.returncode == SOME_FILES_FAILED
        else:
            assert not complaints.getvalue()
        return complaints.getvalue()

    return run_scan
