"""Maximum simulated likelihood."""
