"""Starts a worker, and prints the seconds until its index is loaded and the megabytes that it then holds."""

import re
import time
from pathlib import Path


def resident_megabytes() -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


if __name__ == "__main__":
    start = time.perf_counter()
    import django

    django.setup()
    from provenance_plugin.pipeline import start_worker

    worker = start_worker()
    worker.engine.warm_up()
    without_index = resident_megabytes()
    worker.warm_up()
    print(time.perf_counter() - start, without_index, resident_megabytes())
