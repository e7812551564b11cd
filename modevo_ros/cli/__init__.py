"""The `modevo` command: argument parsing and printing only."""
