import os
import subprocess
import sys

from .conftest import CHECKOUT


def test_a_released_library_migrates_on_postgresql(postgres):
    command = [sys.executable, "-m", "pytest", "-q", "tests/released", "-k", "migrates_whole"]
    environment = os.environ | {"TEST_DATABASE_URL": postgres.url}
    finished = subprocess.run(
        command, cwd=CHECKOUT, env=environment, capture_output=True, text=True, check=False
    )
    assert "1 passed" in finished.stdout, finished.stdout + finished.stderr
