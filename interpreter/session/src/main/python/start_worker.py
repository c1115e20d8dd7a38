"""Starts the Python worker. The session describes it in ENVSPARK_WORKER."""
import json
import os
import sys


def main() -> None:
    setup = json.loads(os.environ.pop("ENVSPARK_WORKER"))
    sys.path.extend(path for path in setup["fallback_path"] if path and path not in sys.path)
    from envspark_worker import server
    server.serve(setup)


if __name__ == "__main__":
    main()
