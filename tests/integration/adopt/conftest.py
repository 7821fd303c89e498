import pytest

from support.adoption import ROWS, create_accounts
from support.keys import helper_keys


@pytest.fixture
def application(db, worker, redis):
    """Leaves a filter at a key, as an application would have."""
    create_accounts(db, ROWS)

    def build(key="seen", client=redis, **spec):
        source = (
            {} if spec.keys() & {"query", "sources"} else {"table": "accounts", "member": "email"}
        )
        worker.configure({"built": source | {"capture": "none", "key": key} | spec})
        worker.rebuild("built")
        client.delete(*helper_keys(client, "state"))
        worker.config.unlink()

    return build
