"""kernel.py KERNEL CELL...: runs the cells through Jupyter's client, and prints their output."""
import sys

from jupyter_client.manager import start_new_kernel

manager, client = start_new_kernel(kernel_name=sys.argv[1])
try:
    for cell in sys.argv[2:]:
        assert client.execute_interactive(cell)["content"]["status"] == "ok"
finally:
    manager.shutdown_kernel()
