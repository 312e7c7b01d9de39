"""``dtm tournament``."""

from typing import Annotated

from typer import Option

import dtm_pymc as dtm
from dtm_pymc.presentation.cli import options as o
from dtm_pymc.presentation.cli.start import start_job


def tournament(
    files: o.Files,
    format: Annotated[
        str | None,
        Option(metavar="FILE", help="The rules in TOML, or an example such as world-cup-2026."),
    ] = None,
    bracket: Annotated[
        str | None, Option(metavar="A,B,C,bye", help="The teams in the order of the draw.")
    ] = None,
    rule: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A rule of the format, such as legs=2,2,1."),
    ] = None,
    winner: Annotated[
        list[str] | None,
        Option(metavar='"WINNER v LOSER"', help="Who went through, as after penalties."),
    ] = None,
    condition: o.Conditions = None, newcomers: o.Newcomers = False, draws: o.Draws = 10_000,
    model: o.ModelName = None, option: o.ModelOptions = None, bayes: o.Bayes = False,
    method: o.Method = None, seed: o.Seed = 0, time: o.Time = None, column: o.Columns = None,
    dayfirst: o.DayFirst = None, encoding: o.Encoding = None, sheet: o.Sheet = None,
    alias: o.Aliases = None,
    until: o.Until = None, as_json: o.Json = False, output: o.Out = None,
) -> None:  # fmt: skip
    """Simulate a cup: each team's chance of reaching each round."""
    job = start_job(locals())
    from dtm_pymc.studies.conditions import sides_in
    from dtm_pymc.studies.tournament.format import Format

    rules = {name: o.typed(value) for name, value in o.pairs(rule, "--rule").items()}
    rules |= {"bracket": bracket.split(",")} if bracket else {}
    plan = Format.of(format, rules)  # A mistake in it should not wait for the fit.
    rules["winners"] = [*plan.winners, *map(sides_in, winner or ())]
    rules["conditions"] = plan.conditions | job.conditions()
    result = dtm.simulate_tournament(
        job.fit(), format, newcomers=newcomers, draws=draws, seed=seed, **rules
    )
    job.say(*result.notes)
    groups = {} if result.groups is None else {"groups": result.groups}
    job.finish({**groups, "chances": result.table}, result)
