"""Running a command of this installation, and what it cost. CPU time is used, since other work hardly changes it."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from unit import measure_unit


def cpu_of(program, *arguments):
    """A command's CPU seconds, start-up included, and its output. Bytecode is cached, as it is once installed."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [Path(sys.executable).with_name(program), *arguments]
    output = subprocess.run(command, capture_output=True, check=True, env=environment).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def cpu_unit():
    """U in CPU seconds, as the median of three."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        measure_unit()
        seconds.append(time.process_time() - start)
    return median(seconds)
