"""One run of a command: from its shared arguments to matches, a fit, and output."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import dtm_pymc as dtm
from dtm_pymc.arguments import require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, read_matches
from dtm_pymc.matches.record import CORE
from dtm_pymc.presentation.cli import tables
from dtm_pymc.presentation.cli.advice import on_scores
from dtm_pymc.presentation.cli.options import pairs, typed
from dtm_pymc.studies.conditions import sides_in

_FITTING = ("model", "option", "bayes", "method", "time", "until")
_READING = ("column", "alias", "dayfirst", "encoding", "sheet")


class Job:
    """``arguments`` are a command's own, by name; ``suffixes`` the files that it can write."""

    def __init__(self, arguments: Mapping[str, Any], suffixes: Sequence[str]) -> None:
        self.given, self.files = dict(arguments).get, list(arguments["files"])
        self.record: dict[str, Any] = {"notes": []}  # what JSON output says beside the tables
        self.output: Path | None = self.given("output")
        # A mistake here should not surface only after a long computation.
        if self.output is not None:
            if self.output.suffix.lower() not in suffixes:
                raise InputError(f"The output must be one of {', '.join(suffixes)}: {self.output}.")
            if not self.output.parent.is_dir():
                raise InputError(f"There is no folder {self.output.parent} to write into.")
            inputs = [f for f in (*self.files, self.given("fixtures")) if f and f.exists()]
            if self.output.exists() and any(f.samefile(self.output) for f in inputs):
                raise InputError(f"{self.output} is also an input; choose another output.")

    def say(self, *notes: str) -> None:
        self.record["notes"] += notes
        if not self.given("as_json"):
            tables.show_text(*notes)

    def _read(self, files: Sequence[Path], time: str | None) -> Matches:
        columns = {k: v or None for k, v in pairs(self.given("column"), "--column").items()}
        options = {name: self.given(name) for name in ("dayfirst", "encoding", "sheet")}
        aliases = pairs(self.given("alias"), "--alias")
        return read_matches(files, time=time, columns=columns, aliases=aliases, **options)

    def _tell(self, matches: Matches) -> Matches:
        self.record["read"] = matches.describe()
        tables.show_text(
            f"Read {matches.describe()}.", aside=bool(self.given("as_json")), wrap=False
        )
        self.say(*matches.notes)
        return matches

    @cached_property
    def saved(self) -> Any:
        """What the first file holds, if it was saved by us; with any further files taken in."""
        if self.files[0].suffix.lower() != ".nc":
            return None
        if used := [name for name in _FITTING if self.given(name)]:
            raise InputError(
                f"--{used[0]} does not apply to a saved fit; give the results instead."
            )
        result = dtm.load(self.files[0])
        if len(self.files) > 1 and isinstance(result, dtm.Fit):
            further = self.files[1:]  # Unless told otherwise, they are read as its history was.
            told = any(self.given(name) or self.given(name) is False for name in _READING)
            return result.update(self._read(further, None) if told else further)
        return result

    @cached_property
    def matches(self) -> Matches:
        if self.saved is not None:
            if not isinstance(self.saved, dtm.Fit):
                raise InputError(f"{self.files[0]} holds a {type(self.saved).__name__}, not a fit.")
            return self._tell(self.saved.matches)
        matches = self._read(self.files, self.given("time"))
        return self._tell(matches.until(when) if (when := self.given("until")) else matches)

    def fit(self) -> Any:
        matches = self.matches
        fit = self._estimate(matches) if self.saved is None else self.saved
        self.record["model"] = repr(fit.model)
        self.say(*fit.notes)
        if likelihood := getattr(fit, "log_likelihood", None):
            self.record["method"] = fit.method
            self.record["log_likelihood"] = {"value": likelihood.value, "se": likelihood.se}
            if not self.given("as_json"):
                tables.show_text(str(likelihood))
        if hasattr(fit, "idata"):
            self.say(dtm.diagnose(fit.idata).verdict)
        if self.saved is None:
            self.say(*self.advice([self.given("model") or ""]))
        return fit

    def _estimate(self, matches: Matches) -> Any:
        name, options = self.given("model") or "thurstone", pairs(self.given("option"), "--option")
        model = dtm.model(name, **{key: typed(value) for key, value in options.items()})
        method = {"method": self.given("method")} if self.given("method") else {}
        if (method or self.given("bayes")) and not hasattr(model, "sample"):
            raise InputError(f"--bayes and --method are for the Thurstone models, not {name}.")
        estimate = model.sample if self.given("bayes") else model.fit
        return estimate(matches, seed=self.given("seed"), **method)

    def advice(self, models: Sequence[str]) -> list[str]:
        """Where the default model is among ``models``, a pointer to one that uses the scores."""
        options = pairs(self.given("option"), "--option")
        using = any(name.startswith(("football", "points", "tennis")) for name in models)
        if using or "outcome" in options or not {"", "thurstone"} & set(models):
            return []
        return on_scores(self.matches.frame.dropna(subset="outcome"))

    def fixtures(self) -> Matches | None:
        """Those named by --fixtures or --match, if any."""
        sides = [sides_in(text) for text in self.given("match") or ()]
        if any(len(pair) != 2 for pair in sides) or (sides and self.given("fixtures")):
            raise InputError('Write each --match as "HOME v AWAY", or give --fixtures instead.')
        source = pd.DataFrame(sides, columns=["home", "away"]) if sides else self.given("fixtures")
        history, dayfirst = self.matches, self.given("dayfirst")
        history = history if dayfirst is None else replace(history, dayfirst=dayfirst)
        columns = {**history.columns, **pairs(self.given("column"), "--column")}
        aliases = {**history.aliases, **pairs(self.given("alias"), "--alias")}
        history = replace(history, columns=columns, aliases=aliases)
        return None if source is None else history.align(source)

    def conditions(self) -> dict[str, Any]:
        """The column values that --condition gives to every match."""
        given = pairs(self.given("condition"), "--condition")
        known = [name for name in self.matches.frame if name not in CORE or name == "neutral"]
        for name in given:
            require_one_of("The column of --condition", name, tuple(known))
        return {k: v if isinstance(typed(v), list) else typed(v) for k, v in given.items()}

    def dated(self, table: pd.DataFrame, matches: Matches) -> pd.DataFrame:
        """A table with a row for each match, behind their dates and rounds where known."""
        return matches.frame[["date", "round"]].dropna(axis=1, how="all").join(table)

    def points(self, rule: str | None, tie_breaks: Sequence[str] | None) -> Any:
        """The rules asked for, or None for whatever suits the sport."""
        from dtm_pymc.studies.table import rules_for

        if not (rule or tie_breaks):
            return None
        points = rules_for(self.matches, typed(rule) if rule else None)
        return replace(points, tie_breaks=tuple(tie_breaks)) if tie_breaks else points

    def finish(
        self,
        shown: Mapping[str, pd.DataFrame],
        result: Any = None,
        unprinted: Mapping[str, pd.DataFrame] | None = None,
        page: Callable[[Any, Path], Any] | None = None,
    ) -> None:
        """Write the output file, if any, and print the tables."""
        if self.output is not None:
            suffix = self.output.suffix.lower()
            if suffix == ".nc":
                dtm.save(result, self.output)
            elif suffix.startswith(".htm"):
                (page or dtm.report)(result, self.output)
            else:
                tables.write({**shown, **(unprinted or {})}, self.record, self.output)
            self.record["output"] = str(self.output)
        if self.given("as_json"):
            print(tables.as_json(shown, self.record))
            return
        for name, table in shown.items():
            if len(table) or name != "estimates":  # some models have no parameters
                tables.show(name, table)
        if self.output is not None:
            tables.show_text(f"Wrote {self.output}.", wrap=False)
