"""Running a command of this installation, and what it cost. CPU time is used, since other work hardly changes it."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from unit import measure_unit


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Its peak memory, or this process's if that is more."""
    output: bytes


def cost_of(program, *arguments):
    """`program` is a name or a full path. Start-up is included. Bytecode is cached, as it is once installed."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [Path(sys.executable).parent / program, *arguments]
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=environment)
        output = child.stdout.read()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            errors.seek(0)
            sys.exit(f"{program} failed: {errors.read().decode()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def cpu_of(program, *arguments):
    cost = cost_of(program, *arguments)
    return cost.seconds, cost.output


def cpu_unit():
    """U in CPU seconds, as the median of three."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        measure_unit()
        seconds.append(time.process_time() - start)
    return median(seconds)
