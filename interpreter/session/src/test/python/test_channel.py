"""The worker's end of the protocol, in a process of its own."""
import json
import os
import subprocess
import sys
import unittest

PROGRAM = """
import datetime, itertools, signal, subprocess, sys, time
from envspark_worker.channel import Channel
channel = Channel()
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    channel.send("Reply", {"value": %s})
except BaseException as error:
    channel.send("error", {"name": type(error).__name__, "text": str(error)})
time.sleep(60)
"""


class ChannelTest(unittest.TestCase):
    def start(self, expression):
        self.worker = subprocess.Popen(
            [sys.executable, "-c", PROGRAM % expression], text=True, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            env={**os.environ, "ENVSPARK_FRAME": "mark"})
        self.addCleanup(self.worker.communicate)
        self.addCleanup(self.worker.kill)

    def receive(self):
        text = ""
        while True:
            frame = self.worker.stdout.readline()
            self.assertLessEqual(len(frame), 4096)
            text += frame[7:-1]
            if frame[6] == "]":
                return json.loads(text)

    def send(self, kind, **content):
        print(json.dumps({"type": kind, "content": content}), file=self.worker.stdin, flush=True)

    def answer(self, **answer):
        self.start("channel.ask('Input', prompt='?')")
        number = self.receive()["content"]["number"]
        self.send("Answer", number=number,
                  **{"value": None, "failure": None, "cancelled": False, **answer})
        return self.receive()["content"]

    def test_a_long_message_comes_in_frames_that_a_pipe_keeps_whole(self):
        self.start("'\\u00e9' * 5000")
        self.assertEqual(self.receive()["content"]["value"], "\u00e9" * 5000)

    def test_what_json_lacks_is_sent_as_ipykernel_sends_it(self):
        self.start("[float('nan'), -float('inf'), {(1, 2): {3}, None: b'a', 4: range(2)},"
                   " datetime.date(2027, 1, 2), 'caf\\udce9', 10 ** 1001]")
        self.assertEqual(self.receive()["content"]["value"],
                         ["nan", "-inf", {"(1, 2)": [3], "null": "YQ==", "4": [0, 1]},
                          "2027-01-02", "caf\ufffd", 10 ** 1001])

    def test_an_output_that_cannot_be_sent_is_an_error_in_the_cell(self):
        for value, reason in (("(a := [], a.append(a))", "holds itself"),
                              ("{1: 1, '1': 2}", "two keys"), ("10 ** 5000", "4300 digits"),
                              ("itertools.repeat('x' * 100000)", "larger than")):
            self.start("channel.send('display_data', {'data': %s})" % value)
            error = self.receive()["content"]
            self.assertEqual(error["name"], "EnvsparkError")
            self.assertIn(reason, error["text"])

    def test_a_reply_that_cannot_be_sent_is_a_failure(self):
        self.start("10 ** 5000")
        self.assertEqual(self.receive()["type"], "Failure")

    def test_an_answer_that_cannot_be_read_fails_its_question(self):
        self.start("channel.ask('Input', prompt='?')")
        self.receive()
        print('{"type":"Answer","content":{"number":0,"value":%s}}' % ("[" * 10**6 + "]" * 10**6),
              file=self.worker.stdin, flush=True)
        self.assertIn("Python cannot read the value", self.receive()["content"]["text"])

    def test_an_answer_is_returned(self):
        self.assertEqual(self.answer(value=5), {"value": 5})

    def test_a_failure_is_raised_with_its_text(self):
        self.assertEqual(self.answer(failure="No."), {"name": "EnvsparkError", "text": "No."})

    def test_a_cancelled_question_is_an_interrupt(self):
        self.assertEqual(self.answer(cancelled=True)["name"], "KeyboardInterrupt")

    def test_an_interrupt_reaches_running_code(self):
        self.start("(channel.send('Flushed', {}), time.sleep(60))")
        self.receive()
        self.send("Execute", cell=7)
        self.send("Interrupt", cell=7)
        self.assertEqual(self.receive()["content"]["name"], "KeyboardInterrupt")

    def test_code_is_interrupted_before_it_sees_its_process_end(self):
        self.start("(channel.ask('Input', prompt='?'), child := subprocess.Popen(['sleep', '60']),"
                   " channel.send('Flushed', {}), child.wait())[-1]")
        number = self.receive()["content"]["number"]
        self.send("Execute", cell=7)
        self.send("Answer", number=number, value=5, failure=None, cancelled=False)
        self.receive()
        self.send("Interrupt", cell=7)
        self.assertEqual(self.receive()["content"].get("name"), "KeyboardInterrupt")

    def test_an_interrupt_for_an_earlier_cell_is_ignored(self):
        self.start("(channel.ask('Input', prompt='?'), channel.cancelled.is_set())")
        number = self.receive()["content"]["number"]
        self.send("Execute", cell=8)
        self.send("Interrupt", cell=7)
        self.send("Answer", number=number, value=5, failure=None, cancelled=False)
        self.assertEqual(self.receive()["content"], {"value": [5, False]})
