"""Maximum penalised likelihood. Nothing here knows about tables, formulas or names of terms."""
