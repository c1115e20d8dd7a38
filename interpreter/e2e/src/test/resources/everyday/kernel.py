"""kernel.py KERNEL CELL...: runs the cells through Jupyter's client, and then times a trivial one.

The last argument is that trivial cell, or empty.
"""
import statistics
import sys
import time

from jupyter_client.manager import start_new_kernel

kernel, *cells, trivial = sys.argv[1:]
manager, client = start_new_kernel(kernel_name=kernel)
try:
    for cell in cells:
        assert client.execute_interactive(cell)["content"]["status"] == "ok"
    seconds = []
    for _ in range(300 if trivial else 0):
        start = time.perf_counter()
        client.execute_interactive(trivial, output_hook=lambda _: None)
        seconds.append(time.perf_counter() - start)
    if seconds:
        print("FIGURE a trivial cell, ms =", 1000 * statistics.median(seconds))
finally:
    manager.shutdown_kernel()
