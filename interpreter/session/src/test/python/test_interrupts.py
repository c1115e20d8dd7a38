"""Each case runs in a process of its own, since it changes how signals are handled."""
import subprocess
import sys
import textwrap
import unittest


def run(program):
    return subprocess.run([sys.executable, "-c", textwrap.dedent(program)], text=True,
                          capture_output=True, timeout=60)


class FinalizerTest(unittest.TestCase):
    PROGRAM = """
        import signal, weakref
        from envspark_worker import interrupts
        # A shell has its background jobs, and so perhaps these tests, ignore the signal.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        interrupts.repeat_discarded()
        class Proxy: pass
        try:
            proxy = Proxy()
            reference = weakref.ref(proxy, lambda _: %s)
            del proxy
            (lambda: print("went on"))()
        except KeyboardInterrupt:
            print("interrupted")
    """

    def test_an_interrupt_in_a_finalizer_stops_the_code_before_its_next_call(self):
        ran = run(self.PROGRAM % "signal.raise_signal(signal.SIGINT)")
        self.assertEqual((ran.stdout, ran.stderr), ("interrupted\n", ""))

    def test_other_errors_of_finalizers_are_still_reported(self):
        ran = run(self.PROGRAM % "1 / 0")
        self.assertEqual(ran.stdout, "went on\n")
        self.assertIn("ZeroDivisionError", ran.stderr)
