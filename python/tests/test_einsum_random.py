import unittest

from .random_einsums import check


class RandomEinsumTest(unittest.TestCase):
    def test_agrees_with_numpy(self):
        for seed in range(80):
            with self.subTest(seed=seed):
                check(seed)
