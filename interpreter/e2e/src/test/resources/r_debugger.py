"""Answers R's debugger through Jupyter's own client. Run in a folder with an environment.yml."""
from jupyter_client.manager import start_new_kernel


def run(code: str, *answers: str) -> None:
    """Prints what the cell prints, and how it ends."""
    left = list(answers)
    reply = client.execute_interactive(
        "%%r\n" + code, timeout=240, allow_stdin=True, stop_on_error=False,
        stdin_hook=lambda _: client.input(left.pop(0)),
        output_hook=lambda message: print(message["content"].get("text", ""), end=""))["content"]
    print(f"<{reply['status']} {reply.get('evalue', '')}, {len(left)} unused>")


kernel, client = start_new_kernel(kernel_name="envspark", startup_timeout=240)
try:
    run("f <- function(x) {\n  y <- x * 7\n  stop('y is ', y)\n}\ndebugonce(f); f(6)",
        "n", "", "y", "absent", "y <- 1", "c")
    run("browser(); cat('after Q')", "Q")
    run("g <- function(x) { browser(); x }; g(1)", "x <- 99", "c")
finally:
    kernel.shutdown_kernel()
