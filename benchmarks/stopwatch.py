"""Run a command, and print its wall time, peak memory and output as JSON.

This is a small process of its own because a child's ru_maxrss starts from its parent's size, even across exec.
"""

import json
import resource
import subprocess
import sys
from time import perf_counter

if __name__ == "__main__":
    start = perf_counter()
    done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True)
    seconds = perf_counter() - start
    peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"seconds": seconds, "peak_bytes": peak_bytes, "output": done.stdout}))
    sys.exit(done.returncode)
