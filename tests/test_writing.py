import stat

import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.presentation.cli import tables
from dtm_pymc.presentation.report import write
from dtm_pymc.writing import write_file

TABLE = pd.DataFrame({"x": range(5000)}) ** 3
WRITERS = {
    ".nc": lambda path: dtm.save(TABLE, path),
    ".html": lambda path: write(TABLE.to_html(), path),
    **dict.fromkeys([".csv", ".json", ".xlsx"], lambda path: tables.write({"t": TABLE}, {}, path)),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_full_disk_leaves_the_old_file_and_a_good_write_keeps_its_mode(suffix, tmp_path):
    resource = pytest.importorskip("resource")
    (path := tmp_path / f"out{suffix}").write_text("old")
    path.chmod(0o640)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(dtm.InputError, match="too large"):
            WRITERS[suffix](path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]

    WRITERS[suffix](path)
    assert path.stat().st_size > 2000
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_link_is_followed(tmp_path):
    (link := tmp_path / "link").symlink_to("target")
    write_file(link, b"new")
    assert link.is_symlink()
    assert (tmp_path / "target").read_bytes() == b"new"


def test_a_page_does_not_replace_results(tmp_path):
    with pytest.raises(dtm.InputError, match=r"must end in \.html"):
        write("<p>", tmp_path / "mine.csv")
