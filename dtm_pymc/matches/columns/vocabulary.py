"""The usual names of columns and of results, as `cells.key` spells them, likeliest first."""

from typing import NamedTuple


def _words(names: str) -> tuple[str, ...]:
    return tuple(names.split())


class Sides(NamedTuple):
    """One way of marking the two sides in headings, as in ``home_team`` or ``score1``."""

    first: tuple[str, ...]
    second: tuple[str, ...]
    neutral: bool


HOME_AWAY = Sides(
    _words(
        "home host hosts hosting h heim gastgeber local locale casa domicile dom thuis mandante "
        "hjemme hemma koti gospodarz gospodarze domaci evsahibi"
    ),
    _words(
        "away visitor visitors visiting visit vis guest guests road a v gast auswarts auswaerts "
        "visitante ospite ospiti trasferta fuori exterieur ext visiteur uit fora ude borte borta "
        "vieras gosc goscie hoste deplasman"
    ),
    neutral=False,
)
WINNER_LOSER = Sides(
    _words("winner winners winning win won w victor sieger gewinner ganador vainqueur"),
    _words("loser losers losing lose lost l verlierer perdedor perdant"),
    neutral=True,
)
TEAM_OPPONENT = Sides(("team", "tm", "player", "for"), ("opponent", "opp", "against"), neutral=True)
UNMARKED = Sides(("home",), ("away",), neutral=False)  # columns that the user had to name
SIDES = (
    HOME_AWAY,
    Sides(("white", "w"), ("black", "b"), neutral=False),  # the first move is the home advantage
    Sides(("1", "one", "first"), ("2", "two", "second"), neutral=False),
    Sides(("a",), ("b",), neutral=True),
    Sides(("left",), ("right",), neutral=True),
    Sides(("red", "r"), ("blue", "b"), neutral=True),
    Sides(("i",), ("j",), neutral=True),
    Sides(("x",), ("y",), neutral=True),
    WINNER_LOSER,
    TEAM_OPPONENT,
    Sides(("opponent", "o"), ("visitor", "v"), neutral=False),
    Sides(("home", "h"), ("opponent", "opp", "o"), neutral=False),
)

# What follows or precedes the mark of a side. The empty stem is the mark alone: "Home".
CLUBS = _words("team club side squad mannschaft verein equipe equipo squadra ploeg lag")
INDIVIDUALS = _words("player p model competitor contestant fighter item option system bot spieler")
BOUTS = _words("bout fight players")
OWN_TEAM = _words("team teamname tm teamabbreviation teamabbr club player playername name teamid")
PARTNERS = ("partner", "teammate")
POSITIONS = _words(
    "attack attacker offence offense forward striker front defence defense defender back keeper "
    "goalkeeper goalie"
)
OTHER_MATCHES = _words("opp opponent rival prev previous last next")
NAMES = ("name", *CLUBS, *INDIVIDUALS, "", "neutral", "tie", "country", "abbr", "code")
SCORES = _words(
    "score scores goals goal ftscore ftgoals scoreft goalsft fulltimescore fulltimegoals "
    "scorefulltime goalsfulltime finalscore scorefinal goalcount goalsscored ft fulltime final "
    "tore gol goles gols golos reti buts doelpunten mal placar sets setswon runs runsscored "
    "points pts punkte punti puntos g total maps frames legs games result s"
)
WINS = _words("win wins won winner victories")
DRAW_COUNTS = _words("draws ties draw tie drawn tied")
IDS = ("id", "apiid")

# Pairs of headings that the marks do not explain.
RECORD_PAIRS = (("won", "lost"), ("wins", "losses"), ("w", "l"))  # against one opponent
TEAM_PAIRS = (("ht", "at"),)
SCORE_PAIRS = (
    ("fthg", "ftag"),
    ("gf", "ga"),
    ("pf", "pa"),
    ("score", "oppscore"),
    ("tm", "opp"),
    ("r", "ra"),
)
ABBREVIATIONS = {
    "shots": ("hs", "as"),
    "shots_on_target": ("hst", "ast"),
    "half_time_score": ("hthg", "htag"),
    "woodwork": ("hhw", "ahw"),
    "corners": ("hc", "ac"),
    "fouls": ("hf", "af"),
    "free_kicks_conceded": ("hfkc", "afkc"),
    "offsides": ("ho", "ao"),
    "yellow_cards": ("hy", "ay"),
    "red_cards": ("hr", "ar"),
    "booking_points": ("hbp", "abp"),
    "xg": ("hxg", "axg"),
    "rank": ("wrank", "lrank"),
    "rank_points": ("wpts", "lpts"),
}

SINGLES = {
    "date": _words(
        "date matchdate gamedate datetime dateutc utcdate dategmt datelocal localdate gameday "
        "fixturedate eventdate scheduledate playedon playedat dateplayed startdate tourneydate "
        "tournamentdate datum spieldatum data fecha dato"
    ),
    "round": _words(
        "round roundnumber roundno roundnum matchday matchweek gameweek week wk weeknumber weekno "
        "scheduleweek gw md mw rd rnd spieltag runde giornata turno jornada journee rodada rodata "
        "speelronde ronde kolejka omgang period"
    ),
    "season": _words(
        "seasongiven season seasonyear seasonstartyear seasonendyear seasonname scheduleseason "
        "seasonid saison stagione temporada seizoen sezon sasong"
    ),
    "score": _words(
        "ft scoreft ftscore fulltime fulltimescore finalscore score scores scoreline ergebnis "
        "endstand risultato punteggio marcador placar uitslag wynik"
    ),
    "outcome": _words(
        "outcome ftr result res ftresult fulltimeresult matchresult winner winnername winningteam "
        "matchwinner scorewinner wonby victor homeresult "
        "win won wl 1x2 resultado resultat esito sieger vincitore ganador vencedor vainqueur "
        "gewinner winnaar preference preferred choice vote verdict"
    ),
    "draw": _words("draw tie isdraw istie drawn tied winnertie"),
    "neutral": _words(
        "neutral isneutral neutralvenue neutralsite neutralground neutralfield neutralcourt "
        "neutrallocation stadiumneutral neutro neutre"
    ),
    "count": _words("count counts freq frequency nmatches ngames nummatches numgames ncomparisons"),
    "competition": _words(
        "competition competitionname div division league leaguename comp tier liga leagueid"
    ),
    "status": _words("status matchstatus gamestatus statusshort comment notes note remarks remark"),
}
# These take a role only if what they hold fits it.
MAYBE_DATE = _words("day time timestamp tstamp kickoff kickofftime starttime start when played")
RECORDED = _words("createdat created")
MARGINS = _words(
    "margin homemargin mov diff difference scorediff scoredifference goaldiff goaldifference gd "
    "pointdiff pointsdiff pointdifference"
)
LOSERS = _words(
    "loser losername losingteam losingplayer matchloser lostby verlierer perdedor perdant"
)
MAYBE_COUNT = _words("n num times votes")
STAGE = _words("round stage roundname")
GENDER = _words("gender sex")
GAME_IDS = _words("gameid matchid game match fixtureid eventid gamepk gameno matchno id")
MAYBE_ROUND = _words("time t day daynum month gameday event")
YEAR = _words("year yr jahr anno ano annee")
VENUE = _words(
    "venue location loc wloc site homeaway ha vh homeoraway ground ishome athome washome home "
    "teamhome homegame hometeam host gamelocation side"
)
HOSTS = _words("home hometeam host")
AWAY_FLAG = _words("away isaway road visitor awaygame")
AT_HOME = _words("homeice homecourt homefield homeground homeadvantage homeadv athome")
FORFEIT = _words("forfeit forfeited isforfeit walkover awarded")
PLAYED = _words("played finished completed isplayed isfinished isresult")

# Headings that give away a site whose dates have the day first.
DAY_FIRST = (
    {"div", "hometeam"},
    {"fthg", "ftag"},
    {"hg", "ag", "res"},
    {"matchnumber", "roundnumber"},
    {"wrank", "lrank"},
)

# This order breaks ties. The site that publishes Pinnacle's prices says that they have gone stale.
BOOKMAKERS = _words(
    "b365 bet365 odds odd oddsft avgodds avgodd price quote quota cote cuota avg bbav "
    "wh bw iw lb vc gb sb sj bs so sy ex bf bfd bfe bv bmgm cl 1xb ub ps p pinnacle"
)
CLOSING_BOOKS = _words("avgc b365c bwc whc iwc vcc bfec psc pc")  # prices at kick-off
BEST_PRICES = _words("max bbmx maxc")  # nobody offers these together
DRAWS = _words(
    "draw d x tie t tied drawn tiebothbad bothbad bothgood both neither equal unentschieden remis "
    "pareggio empate nul jigo"
)
