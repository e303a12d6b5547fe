"""On its own, since a cluster imports a job's module anew for each share of the jobs."""

import time


def slow(number):
    time.sleep(0.1)
    yield number
