"""The search for what refers to an edited module's objects, which runs at every edit."""
import gc
import unittest
import weakref

from envspark_worker import references


class Thing:
    pass


class ReferencesTest(unittest.TestCase):
    def test_a_search_keeps_nothing_alive(self):
        gc.disable()
        self.addCleanup(gc.enable)
        wanted, other = Thing(), Thing()
        holder, gone = [wanted], weakref.ref(other)
        self.assertTrue(any(one is holder for one in references.referrers({id(wanted)})))
        del other
        self.assertIsNone(gone())

    def test_instances_include_those_of_subclasses(self):
        things = [Thing(), type("Special", (Thing,), {})()]
        self.assertCountEqual(references.instances(Thing), things)
