import pytest

import dtm_pymc as dtm


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file called results.csv."""

    def read(content, name="results.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return dtm.read_matches(path, **options)

    return read


@pytest.fixture(scope="session")
def seasons():
    return dtm.example("bundesliga")
