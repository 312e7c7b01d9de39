"""The headings of twenty public files, over invented matches."""

import pytest

import dtm_pymc as dtm

# For each: the file, its matches, and its clock.
LAYOUTS = {
    "FiveThirtyEight's NBA history": (
        """gameorder,game_id,lg_id,_iscopy,year_id,date_game,seasongame,is_playoffs,team_id,fran_id,\
pts,elo_i,opp_id,opp_fran,opp_pts,opp_elo_i,game_location,game_result,forecast,notes
1,g1,NBA,0,1964,10/16/1963,1,0,OTT,Otters,109,1300,HER,Herons,95,1310,H,W,0.6,
1,g1,NBA,1,1964,10/16/1963,1,0,HER,Herons,95,1310,OTT,Otters,109,1300,A,L,0.4,
2,g2,NBA,0,1964,10/18/1963,2,0,VOL,Voles,99,1290,OTT,Otters,90,1305,A,W,0.3,
2,g2,NBA,1,1964,10/18/1963,2,0,OTT,Otters,90,1305,VOL,Voles,99,1290,H,L,0.7,""",
        "OTT 109-95 HER; OTT 90-99 VOL",
        "date",
    ),
    "Lichess games": (
        """id,rated,created_at,last_move_at,turns,victory_status,winner,increment_code,white_id,\
white_rating,black_id,black_rating,moves
a1,FALSE,1.50421E+12,1.50421E+12,13,outoftime,white,15+2,ansa,1500,brill,1191,d4 d5
a2,TRUE,1.50413E+12,1.50413E+12,16,resign,black,5+10,brill,1322,corr,1261,d4 Nc6
a3,TRUE,1504030000000,1504031000000,61,draw,draw,5+10,corr,1496,ansa,1500,e4 e5""",
        "ansa > brill; brill < corr; corr = ansa",
        "date",
    ),
    "Counter-Strike maps": (
        """date,team_1,team_2,_map,result_1,result_2,map_winner,event_id,match_id,rank_1,rank_2,\
map_wins_1,map_wins_2,match_winner
2020-03-01,Otters,Herons,Dust,16,10,1,100,1,1,5,2,1,1
2020-03-01,Otters,Herons,Mirage,11,16,2,100,1,1,5,2,1,1
2020-03-01,Otters,Herons,Nuke,16,3,1,100,1,1,5,2,1,1
2020-03-02,Voles,Otters,Dust,9,16,2,100,2,9,1,0,1,2""",
        "Otters 16-10 Herons; Otters 11-16 Herons; Otters 16-3 Herons; Voles 9-16 Otters",
        "date",
    ),
    "Sportsbook Review": (
        """Date,Rot,VH,Team,1st,2nd,3rd,4th,Final,Open,Close,ML,2H
1028,501,V,Otters,28,22,13,22,85,179.5,182.5,220,93.5
1028,502,H,Herons,22,21,24,23,90,7,6,-260,5
1029,503,V,Herons,20,22,23,32,97,189,190,120,95
1029,504,H,Voles,22,21,24,13,80,2,3,-140,1""",
        "'1028' in column 'Date' is not a date",  # it has no year
        None,
    ),
    "sumo": (
        """basho,day,wrestler1,wrestler1_rank,wrestler1_result,wrestler2,wrestler2_rank,\
wrestler2_result,kimarite
2000.01,1,Ansa,J13w,1-0 (8-7),Brill,J13e,0-1 (7-8),yorikiri
2000.01,2,Brill,J13e,1-1 (7-8),Corr,J12e,1-1 (9-6),oshidashi
2000.01,3,Corr,J12e,1-2 (9-6),Ansa,J13w,3-0 (8-7),hatakikomi""",
        "Ansa v Brill *; Brill v Corr *; Corr v Ansa *",  # these are records, not results
        "round",
    ),
    "Oracle's Elixir": (
        """gameid,league,year,date,game,participantid,side,position,playername,teamname,result,kills
g1,LXC,2023,2023-01-10 17:07:16,1,1,Blue,top,Ansa,Otters,1,4
g1,LXC,2023,2023-01-10 17:07:16,1,2,Blue,mid,Brill,Otters,1,2
g1,LXC,2023,2023-01-10 17:07:16,1,6,Red,top,Corr,Herons,0,1
g1,LXC,2023,2023-01-10 17:07:16,1,7,Red,mid,Dunn,Herons,0,9
g1,LXC,2023,2023-01-10 17:07:16,1,100,Blue,team,,Otters,1,6
g1,LXC,2023,2023-01-10 17:07:16,1,200,Red,team,,Herons,0,10
g2,LXC,2023,2023-01-11 17:07:16,1,1,Blue,top,Ansa,Otters,0,4
g2,LXC,2023,2023-01-11 17:07:16,1,6,Red,top,Eyre,Voles,1,3
g2,LXC,2023,2023-01-11 17:07:16,1,100,Blue,team,,Otters,0,4
g2,LXC,2023,2023-01-11 17:07:16,1,200,Red,team,,Voles,1,3""",
        "Otters > Herons *; Voles > Otters *",
        "date",
    ),
    "UFC statistics": (
        """EVENT,BOUT,OUTCOME,WEIGHTCLASS,METHOD,ROUND,TIME
Night 1: Ansa vs. Brill,Kim Ansa vs. Max Brill,W/L,Flyweight Bout,Decision - Split,5,5:00
Night 1: Ansa vs. Brill,Tom Corr vs. Pat Dunn,L/W,Flyweight Bout,KO/TKO,1,2:35
Night 2: Dunn vs. Ansa,Pat Dunn vs. Kim Ansa,D/D,Flyweight Bout,Decision - Split,3,5:00
Night 2: Dunn vs. Ansa,Max Brill vs. Tom Corr,NC/NC,Flyweight Bout,Overturned,2,0:41""",
        "Kim Ansa > Max Brill *; Pat Dunn > Tom Corr *; Kim Ansa = Pat Dunn *",
        "none",
    ),
    "NHL team statistics": (
        """game_id,team_id,HoA,won,settled_in,head_coach,goals,shots,hits
2016020045,4,away,FALSE,REG,Ansa,4,27,30
2016020045,16,home,TRUE,REG,Brill,7,28,20
2017020812,24,away,TRUE,OT,Corr,4,34,16
2017020812,4,home,FALSE,OT,Ansa,3,33,17""",
        "16 7-4 4; 4 3-4 24",
        "none",
    ),
    "World Cup matches": (
        """Year,Datetime,Stage,City,Home Team Name,Home Team Goals,Away Team Goals,Away Team Name,\
Win conditions,Half-time Home Goals,Half-time Away Goals,RoundID,MatchID,Home Team Initials,\
Away Team Initials
1930,13 Jul 1930 - 15:00 ,Group 1,Port,Arvonia,4,1,Belmark, ,3,0,201,1096,ARV,BEL
1934,27 May 1934 - 16:30 ,Final,Town,Belmark,1,1,Corland,Corland win on penalties (3 - 4) ,\
0,0,204,1104,BEL,COR
,,,,,,,,,,,,,,""",
        "Arvonia 4-1 Belmark; Belmark 1-1 Corland",
        "date",
    ),
    "European Soccer Database": (
        """id,country_id,league_id,season,stage,date,match_api_id,home_team_api_id,away_team_api_id,\
home_team_goal,away_team_goal,home_player_1,home_player_2,away_player_1,away_player_2,goal
1,1,1,2008/2009,1,2008-08-17 00:00:00,492473,9987,9993,1,1,31,32,41,42,
2,1,1,2008/2009,2,2008-08-24 00:00:00,492474,9993,9994,0,2,41,42,51,52,""",
        "9987 1-1 9993; 9993 0-2 9994",
        "date",
    ),
    "Bundesliga since 1963": (
        """Spielzeit;Saison;Spieltag;Datum;Uhrzeit;Heim;Gast;Ergebnis;Halbzeit
1;1963-1964;1;1963-08-24;17:00;Otter;Reiher;3:2;1:1
1;1963-1964;2;1963-08-31;17:00;Reiher;Maus;0:0;0:0""",
        "Otter 3-2 Reiher; Reiher 0-0 Maus",
        "date",
    ),
    "Brasileirão": (
        """ID,rodata,data,hora,mandante,visitante,formacao_mandante,formacao_visitante,vencedor,arena,\
mandante_Placar,visitante_Placar,mandante_Estado,visitante_Estado
1,1,29/03/2003,16:00,Lontra,Garça,4-4-2,4-3-3,Lontra,Arena A,4,2,SP,RJ
2,2,30/03/2003,16:00,Garça,Rato,4-3-3,4-4-2,-,Arena B,1,1,RJ,RJ""",
        "Lontra 4-2 Garça; Garça 1-1 Rato",
        "date",
    ),
    "a prisoner's dilemma tournament": (
        "PlayerA,PlayerB,ScoreA,ScoreB,Rounds\nAnsa,Brill,199,204,200\nBrill,Corr,600,600,200",
        "Brill 204-199 Ansa *; Brill 600-600 Corr *",
        "none",
    ),
    "football-data's other leagues": (
        """Country,League,Season,Date,Time,Home,Away,HG,AG,Res,PSCH,PSCD,PSCA,AvgCH,AvgCD,AvgCA
Arvonia,Serie A,2012,05/06/12,20:00,Otters,Herons,1,1,D,2.1,3.3,3.9,2,3.2,3.7
Belmark,Serie A,2012/2013,02/09/12,20:00,Voles,Stoats,0,2,A,2.1,3.3,3.9,2,3.2,3.7""",
        "Otters 1-1 Herons; Voles 0-2 Stoats",
        "date",
    ),
    "a chess rating contest": (
        "Month #,White Player #,Black Player #,Score\n1,73,1246,0.5\n1,73,5059,1\n2,5059,1246,0",
        "73 = 1246; 73 > 5059; 5059 < 1246",
        "round",
    ),
    "NFL scores and spreads": (
        """schedule_date,schedule_season,schedule_week,schedule_playoff,team_home,score_home,\
score_away,team_away,team_favorite_id,spread_favorite,stadium,stadium_neutral
9/2/1966,1966,1,FALSE,Otters,14,23,Herons,,,Bowl,FALSE
1/15/1967,1966,Superbowl,TRUE,Herons,35,10,Voles,HER,-14,Park,TRUE""",
        "Otters 14-23 Herons; Herons 35-10 Voles *",
        "date",
    ),
    "footballcsv's European cups": (
        """Stage,Round,Group,Date,Team 1,FT,HT,Team 2,∑FT,ET,P,Comments
Group,Matchday 1,A,(Tue) 13 Sep 2011 (W37),Otters,2-0,1-0,Herons,,,,
Knockout,Final,,(Sat) 19 May 2012 (W20),Voles,1-1 (*),0-0,Otters,,1-1 (a.e.t.),3-4 (pen.),""",
        "Otters 2-0 Herons; Voles 1-1 Otters",
        "date",
    ),
    "robotics alliances": (
        """match_key,scheduled_date,scheduled_time,comp_level,match_number,set_number,red1,red2,red3,\
blue1,blue2,blue3,red_score,blue_score
qm1,2026-03-04,09:10 AM,qm,1,1,11,12,13,14,15,16,46,22
qm2,2026-03-04,09:20 AM,qm,2,1,14,12,16,11,15,13,10,31""",
        "11 / 12 / 13 46-22 14 / 15 / 16 *; 11 / 15 / 13 31-10 14 / 12 / 16 *",
        "date",
    ),
    "an office league": (
        """id,team_one_player_one_id,team_one_player_two_id,team_two_player_one_id,\
team_two_player_two_id,team_one_score,team_two_score
1,5,2,3,4,11,7
2,3,,5,,9,11""",
        "5 / 2 11-7 3 / 4 *; 5 11-9 3 *",
        "none",
    ),
    "a platform tennis league": (
        """[{"Date": "24-Sep-24", "Home Team": "Otters", "Away Team": "Herons",
"Home Player 1": "Ansa", "Home Player 2": "Brill", "Away Player 1": "Corr",
"Away Player 2": "Dunn", "Scores": "6-3, 4-6, 2-6", "Winner": "away"}]""",
        "Otters 1-2 Herons",
        "date",
    ),
}


@pytest.mark.parametrize(("content", "expected", "clock"), LAYOUTS.values(), ids=LAYOUTS)
def test_layout(read, told, content, expected, clock):
    if clock is None:
        with pytest.raises(dtm.InputError, match=expected):
            read(content)
    else:
        matches = read(content)
        assert (told(matches), matches.clock) == (expected, clock)


def test_a_visitors_row_and_then_a_hosts(read, told):
    matches = read(LAYOUTS["Sportsbook Review"][0], columns={"date": None})
    assert told(matches) == "Herons 90-85 Otters; Voles 80-97 Herons"
