"""Users' own tasks: loading them from a file or an entry point, and checking them before they run."""
