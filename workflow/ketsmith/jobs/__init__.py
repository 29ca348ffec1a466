"""What a job is, how it runs, and when it is stale."""
