"""Which of py4j's questions about classes reach the driver more than once."""
import unittest
from unittest import mock

from envspark_worker import lookups_compat


class LookupsTest(unittest.TestCase):
    def times_sent(self, command, answer):
        send = mock.Mock(return_value=answer)
        client = mock.Mock(send_command=send)
        lookups_compat.remember(mock.Mock(_gateway_client=client))
        self.assertEqual([client.send_command(command) for _ in range(2)], [answer] * 2)
        return send.call_count

    def test_classes_and_static_methods_are_asked_for_once(self):
        self.assertEqual(self.times_sent("r\nu\njava.io.File\nrj\ne\n", "ycjava.io.File"), 1)
        self.assertEqual(self.times_sent("r\nm\njava.lang.Math\nabs\ne\n", "ym"), 1)

    def test_what_may_change_is_asked_every_time(self):
        for command, answer in [("r\nu\nFile\nrj\ne\n", "ycjava.io.File"),
                                ("r\nu\norg.example.Later\nrj\ne\n", "yp"),
                                ("r\nm\njava.lang.System\nout\ne\n", "yro12"),
                                ("r\nm\njava.lang.Math\nabs\ne\n", "x"),
                                ("c\no1\nnext\ne\n", "ym")]:
            self.assertEqual(self.times_sent(command, answer), 2, command)
