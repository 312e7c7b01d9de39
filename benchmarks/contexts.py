"""A noise for each kind of international, and an ability for each prompt of an arena."""

import numpy as np
import pandas as pd
from common import data, show

import dtm_pymc as dtm


def internationals():
    models = {
        "default": dtm.Thurstone(),
        "goals": dtm.Thurstone(outcome="goals"),
        "goals and scales": dtm.Thurstone(outcome="goals", scale="tournament"),
    }
    matches = dtm.read_matches(data("international_results.csv"))
    run = dtm.backtest(models, matches, start="2018-01-01", refit="never", jobs=1)
    show("Internationals from 2018", run.scores)
    for score in "rps", "log_loss":
        show(f"Paired differences in {score}", run.pairwise(score))


def arena(replicates=200):
    """Each error is that of a model's ability less the mean of all."""
    table = pd.read_csv(data("llmfao_crowd_comparisons.csv"))
    prompts, rng = [rows for _, rows in table.groupby("prompt")], np.random.default_rng(0)
    models = {"plain": dtm.Thurstone(), "context": dtm.Thurstone(context="prompt")}
    fits = {name: model.fit(table) for name, model in models.items()}
    abilities = []
    for _ in range(replicates):
        drawn = pd.concat(prompts[i] for i in rng.integers(len(prompts), size=len(prompts)))
        refit = models["plain"].fit(drawn.drop(columns="id"), fixed=fits["plain"].parameters)
        ability = refit.ranking()["ability"]
        abilities.append(ability - ability.mean())
    spread = pd.DataFrame(abilities).std()
    ratios = {}
    for name, fit in fits.items():
        qse = fit.ranking()["qse"]
        overall = np.linalg.norm(qse) / np.linalg.norm(spread)
        ratios[name] = {"root mean squares": overall, **(qse / spread).describe()}
    show(f"qse over the error of a bootstrap of {len(prompts)} prompts", ratios, 3)
    show("Estimates", {name: fit.parameters for name, fit in fits.items()}, 3)


def main():
    internationals()
    arena()


if __name__ == "__main__":
    main()
