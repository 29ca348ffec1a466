"""What the `ketsmith` command does, one module for each subcommand."""
