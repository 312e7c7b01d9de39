"""``dtm fit``."""

from typing import Annotated

from typer import Option

from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job


def fit(
    files: o.Files,
    model: o.ModelName = None, option: o.ModelOptions = None, bayes: o.Bayes = False,
    method: o.Method = None, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    alias: o.Aliases = None,
    until: o.Until = None,
    average: Annotated[bool, Option("--average", help="Rank by the season's mean.")] = False,
    context: Annotated[str | None, Option(help="Rank on one surface, map or category.")] = None,
    everyone: Annotated[bool, Option("--all", help="Rank those of earlier seasons too.")] = False,
    min_matches: Annotated[int, Option(min=0, help="Leave out those with fewer results.")] = 0,
    max_idle: Annotated[
        float | None, Option(min=0, help="Rank all who played within this many days or rounds.")
    ] = None,
    elo: Annotated[bool, Option("--elo", help="Add ratings on an Elo scale.")] = False,
    anchor: Annotated[
        str | None, Option(metavar="[TEAM=]RATING", help="Fix that scale. [default: 1500]")
    ] = None,
    before: Annotated[
        bool, Option("--before", help="Add each side's ability before each match.")
    ] = False,
    as_json: o.Json = False, output: o.Out = None,
) -> None:  # fmt: skip
    """Estimate a model, and rank the teams."""
    job = start_job(locals())
    from dtm_pymc.matches.competitions import usual_competitions
    from dtm_pymc.models.leaderboard import left_out

    fitted = job.fit()
    team, _, rating = (anchor or "").rpartition("=")
    board = fitted.leaderboard(
        average=average, context=context, teams="all" if everyone else None,
        min_matches=min_matches, max_idle=max_idle, elo=elo,
        anchor={team.strip(): o.typed(rating)} if team else o.typed(rating) if rating else None,
    )  # fmt: skip
    job.record["left_out"] = others = board.attrs["left_out"]
    if not (everyone or min_matches or max_idle is not None):
        job.say(*left_out(others))
    elif others:
        job.say(f"The filters leave out {len(others):,} of those with results.")
    if board["qse"].isna().all():
        board = board.drop(columns=["rating_se", "rank_lower", "rank_upper"], errors="ignore")
    frame = fitted.matches.frame
    if "competition" in frame and frame["competition"].nunique() > 1 and not fitted.matches.lineups:
        teams = board.index.to_series()
        sides = teams.to_frame("home").assign(away=teams)
        board = board.assign(competition=usual_competitions(sides, frame))
    points = [name for name in ("rating", "rating_se") if name in board and not as_json]
    shown = board.assign(**{name: board[name].round().astype(int) for name in points})
    tables = {"estimates": fitted.summary(), "ranking": shown}
    if before:
        tables["ratings_before"] = job.dated(fitted.ratings_before(context=context), fitted.matches)
    job.finish(tables, fitted, unprinted={"ranking": board})
