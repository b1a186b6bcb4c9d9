"""Starts a worker, and prints the seconds until its index is loaded and the megabytes that it then holds."""

import time

from ..timing import megabytes

if __name__ == "__main__":
    start = time.perf_counter()
    import django

    django.setup()
    from provenance_plugin.worker import start_worker

    worker = start_worker()
    worker.engine.warm_up()
    without_index = megabytes("VmRSS")
    worker.warm_up()
    print(time.perf_counter() - start, without_index, megabytes("VmRSS"))
