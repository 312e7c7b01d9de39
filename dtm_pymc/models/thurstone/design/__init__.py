"""From a declaration and some matches to the rows and terms that an engine solves."""
