"""Tests of a mock model, for pytest's --junitxml. MODEL is old or new."""

import os

import pytest

WRONG = {"old": {1, 3, 4, 6}, "new": {3}}[os.environ["MODEL"]]


@pytest.fixture
def lost_connection():
    yield
    raise ConnectionError


@pytest.mark.parametrize("a", range(8))
def test_sum(a):
    assert a + 1 + (a in WRONG) == a + 1


class TestHard:
    @pytest.mark.skip(reason="It needs a calculator.")
    def test_root(self):
        raise NotImplementedError

    def test_fails_twice(self, lost_connection):
        assert len(WRONG) == 0

    @pytest.mark.xfail
    def test_known_weakness(self):
        assert len(WRONG) == 0
