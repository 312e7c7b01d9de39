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


@pytest.fixture(scope="session")
def told():
    """Matches in one line: "A 2-1 B; B > C *; A v C". A star marks neutral ones, winner first."""

    def told(matches):
        lines = []
        for row in matches.frame.to_dict("records"):
            sides, scores = [row["home"], row["away"]], [row["home_score"], row["away_score"]]
            mark = {"home": ">", "draw": "=", "away": "<"}.get(row["outcome"], "v")
            if row["neutral"] and (mark == "<" or (mark == "=" and sides[0] > sides[1])):
                sides, scores, mark = sides[::-1], scores[::-1], mark.replace("<", ">")
            mark = "{:g}-{:g}".format(*scores) if scores[0] >= 0 else mark
            lines.append(f"{sides[0]} {mark} {sides[1]}{' *' * row['neutral']}")
        return "; ".join(lines)

    return told
