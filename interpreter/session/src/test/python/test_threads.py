"""Which cell a thread works for, and which threads may still use Spark after a cancel."""
import threading
import types
import unittest
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from unittest import mock

import envspark_compat as compat
from envspark_worker import threads
from envspark_worker.channel import EnvsparkError


class ThreadsTest(unittest.TestCase):
    def setUp(self):
        for owner, name in [(threading.Thread, "start"), *threads.SUBMITS]:
            self.addCleanup(setattr, owner, name, getattr(owner, name))
        self.channel = types.SimpleNamespace(cell=1, cancelled=threading.Event())
        threads.follow_cells(self.channel)
        self.client = mock.Mock(send_command=lambda command: command)
        compat.THREAD_CALLS.label(mock.Mock(_gateway_client=self.client), threads.cell_of_call)
        self.go = threading.Event()

    def call(self, command="c\n"):
        self.go.wait()
        return self.client.send_command(command)

    def next_cell(self, cancel):
        if cancel:
            self.channel.cancelled.set()
        self.channel.cell += 1
        self.channel.cancelled = threading.Event()

    def test_a_pools_job_belongs_to_the_cell_that_submitted_it(self):
        with ThreadPoolExecutor(1) as pool:
            earlier = pool.submit(self.call)
            self.next_cell(cancel=False)
            cancelled, collected = pool.submit(self.call), pool.submit(self.call, "m\nd\n")
            self.next_cell(cancel=True)
            later = pool.submit(self.call)
            self.go.set()
        self.assertIsInstance(cancelled.exception(), EnvsparkError)
        self.assertEqual([job.result() for job in (earlier, collected, later)],
                         ["envspark\n1\n", "m\nd\n", "envspark\n3\n"])

    def test_a_views_thread_may_describe_a_frame_but_not_count_it(self):
        schema, count = "c\no1\nschema\ne\n", "c\no1\ncount\ne\n"
        with ThreadPoolExecutor(1) as pool:
            with threads.hidden("LOOK"):
                described, counted = pool.submit(self.call, schema), pool.submit(self.call, count)
            with threads.hidden("AWAITED"):
                awaited = pool.submit(self.call, count)
            users = pool.submit(self.call, count)
            self.go.set()
        self.assertIsInstance(counted.exception(), threads.OnlyLooking)
        self.assertEqual([job.result().split()[3] for job in (described, awaited, users)],
                         ["schema", "count", "count"])

    def test_so_does_the_job_of_multiprocessings_pool(self):
        self.go.set()
        with ThreadPool(1) as pool:
            self.next_cell(cancel=False)
            sent = [*pool.map(self.call, ["c\n"]), *pool.imap(func=self.call, iterable=["c\n"]),
                    pool.apply(self.call)]
        self.assertEqual(sent, ["envspark\n2\n"] * 3)

    def test_a_threads_thread_is_refused_and_the_main_thread_is_not(self):
        refused = []

        def inner():
            try:
                self.call()
            except EnvsparkError as error:
                refused.append(error)

        def outer():
            thread = threading.Thread(target=inner)
            thread.start()
            thread.join()
        thread = threading.Thread(target=outer)
        thread.start()
        self.channel.cancelled.set()
        self.go.set()
        thread.join()
        self.assertEqual(len(refused), 1)
        self.assertEqual(self.call(), "c\n")
