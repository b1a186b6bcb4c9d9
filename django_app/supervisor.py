"""Runs a command until its own input closes, so that the command cannot outlive whoever started this."""

import signal
import subprocess
import sys

if __name__ == "__main__":
    with subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL) as child:
        signal.signal(
            signal.SIGINT, signal.SIG_IGN
        )  # Ctrl-C reaches the child too, and the input closes next
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            sys.stdin.read()
        finally:
            child.terminate()
