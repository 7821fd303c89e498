"""The test vectors of the native format."""

from support.worker import ROOT


def native_vectors(kind: str) -> list[list[str]]:
    """The fields after the first, for each line of that kind."""
    lines = (ROOT / "tests/vectors/native.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t")[1:] for line in lines if line.startswith(f"{kind}\t")]
    assert rows, f"there are no {kind} vectors"
    return rows
