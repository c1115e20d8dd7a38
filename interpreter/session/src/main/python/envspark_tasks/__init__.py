"""What runs inside an executor's Python worker, beside the user's functions. See task.py."""
