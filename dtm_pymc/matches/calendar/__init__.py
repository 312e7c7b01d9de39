"""When matches are: dates, seasons, and the clock that counts time."""
