"""The `condensation` command, one module a subcommand."""
