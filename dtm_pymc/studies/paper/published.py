"""The football figures as printed, and nothing of ours.

M. Cattelan, C. Varin and D. Firth (2010), "Stochastic dynamic Thurstone-Mosteller models for sports
tournaments", CRiSM paper 10-19, University of Warwick: sections 2.2, 3.2 and 4, Tables 2 and 4.
"""

import numpy as np
import pandas as pd

CITATION = "Cattelan, Varin and Firth (2010), CRiSM paper 10-19, University of Warwick"

_TABLE_2 = pd.DataFrame(
    [
        ("Internazionale", 84, 0.56,  0.840, 0.203,  1,  0.622, 0.171,  1),
        ("Juventus",       74, 0.53,  0.546, 0.189,  2,  0.405, 0.160,  3),
        ("Milan",          74, 0.61,  0.545, 0.195,  3,  0.412, 0.164,  2),
        ("Fiorentina",     68, 0.65,  0.366, 0.196,  5,  0.279, 0.169,  5),
        ("Genoa",          68, 0.60,  0.413, 0.188,  4,  0.326, 0.161,  4),
        ("Roma",           63, 0.68,  0.278, 0.190,  6,  0.211, 0.164,  6),
        ("Udinese",        58, 0.66,  0.128, 0.186,  7,  0.084, 0.160,  7),
        ("Palermo",        57, 0.75,  0.094, 0.190,  8,  0.064, 0.168,  8),
        ("Cagliari",       53, 0.70,  0.003, 0.187,  9,  0.028, 0.166,  9),
        ("Lazio",          50, 0.56, -0.133, 0.190, 11, -0.102, 0.166, 11),
        ("Atalanta",       47, 0.70, -0.150, 0.187, 12, -0.117, 0.164, 12),
        ("Napoli",         46, 0.76, -0.160, 0.187, 13, -0.131, 0.172, 13),
        ("Sampdoria",      46, 0.70, -0.110, 0.185, 10, -0.088, 0.159, 10),
        ("Siena",          44, 0.73, -0.263, 0.191, 15, -0.194, 0.166, 14),
        ("Catania",        43, 0.79, -0.258, 0.190, 14, -0.198, 0.168, 15),
        ("Chievo",         38, 0.45, -0.298, 0.181, 16, -0.230, 0.157, 16),
        ("Bologna",        37, 0.57, -0.377, 0.187, 17, -0.290, 0.161, 17),
        ("Torino",         34, 0.74, -0.462, 0.191, 18, -0.355, 0.167, 18),
        ("Reggina",        31, 0.58, -0.505, 0.188, 20, -0.380, 0.159, 19),
        ("Lecce",          30, 0.63, -0.497, 0.186, 19, -0.382, 0.161, 20),
    ],
    columns=["team", "points", "home_share", *2 * ["ability", "qse", "rank"]],
).set_index("team")  # fmt: skip
LEAGUE, STATIC, DYNAMIC = _TABLE_2.iloc[:, :2], _TABLE_2.iloc[:, 2:5], _TABLE_2.iloc[:, 5:]

ESTIMATES = pd.DataFrame(
    [
        ("static", "home", 0.396, 0.062),
        ("constant", "home", 0.39, 0.06),
        ("constant", "draw", 0.38, 0.04),
        ("constant", "sigma", 0.32, 0.06),
        ("dynamic", "home", 0.40, 0.06),
        ("dynamic", "draw", 0.39, 0.04),
        ("dynamic", "sigma", 0.37, 0.08),
        ("dynamic", "gamma", 0.98, 0.02),
        ("team-home", "home", 0.40, 0.08),
        ("team-home", "draw", 0.39, 0.04),
        ("team-home", "sigma", 0.36, 0.08),
        ("team-home", "gamma", 0.98, 0.02),
        ("team-home", "sigma_home", 0.19, 0.13),
    ],
    columns=["model", "parameter", "estimate", "se"],
).set_index(["model", "parameter"])

LIKELIHOODS = pd.DataFrame(
    {"maximum": [-378.92, -378.36, -377.92]},
    pd.Index(["constant", "dynamic", "team-home"], name="model"),
)

TESTS = pd.DataFrame(
    [("constant", "dynamic", 0.13), ("dynamic", "team-home", 0.15)],
    columns=["null", "alternative", "p_value"],
).set_index(["null", "alternative"])
REPLICATES = 500

# Table 4: the matches of round 29, forecast from the first 28.
FORECASTS = pd.DataFrame(
    [
        ("Catania", "Lazio", 0.49, 0.29, 0.22, 0.40),
        ("Roma", "Juventus", 0.43, 0.30, 0.27, 0.81),
        ("Bologna", "Cagliari", 0.42, 0.30, 0.28, 0.79),
        ("Chievo", "Palermo", 0.47, 0.29, 0.24, 0.42),
        ("Fiorentina", "Siena", 0.61, 0.25, 0.14, 0.23),
        ("Genoa", "Udinese", 0.63, 0.24, 0.13, 0.21),
        ("Internazionale", "Reggina", 0.82, 0.14, 0.04, 0.05),
        ("Lecce", "Atalanta", 0.37, 0.31, 0.32, 0.72),
        ("Napoli", "Milan", 0.24, 0.30, 0.46, 0.77),
        ("Torino", "Sampdoria", 0.42, 0.30, 0.28, 0.79),
    ],
    columns=["home", "away", "p_home", "p_draw", "p_away", "brier"],
).set_index(["home", "away"])

BRIER = pd.DataFrame(
    [
        ("dynamic model", np.nan, np.nan, np.nan, 5.19),
        ("earlier proportions", 0.51, 0.25, 0.24, 6.26),
        ("uniform", np.nan, np.nan, np.nan, 6.67),
    ],
    columns=["forecast", "p_home", "p_draw", "p_away", "brier"],
).set_index("forecast")

IN_THE_TEXT = pd.DataFrame(
    [
        ("Kendall's tau, static abilities and points", 0.95),
        ("Share of points won at home, mean", 0.65),
        ("Share of points won at home, least", 0.45),
        ("Share of points won at home, most", 0.79),
        ("Share of zeros in the matches' covariance", 0.81),
        ("Teams above zero in Figure 2, at 95%", 4),
    ],
    columns=["figure", "value"],
).set_index("figure")

DRAWS = 40_000  # kept by the sampler, after 10,000 discarded; each is every tenth sweep
FIGURE_4_TEAMS = ("Internazionale", "Juventus", "Milan", "Napoli", "Reggina", "Udinese")
