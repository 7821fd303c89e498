"""The formats that are strings, on Kvrocks. `make test-kvrocks` runs much more."""

import pytest

from support.formats import Subject
from support.suites.every_format import EveryFormat


class TestStringsOnKvrocks(EveryFormat):
    @pytest.fixture(params=["native", "redisson"])
    def subject(self, request, db, worker, redis):
        return Subject(request.param, db, worker, redis)
