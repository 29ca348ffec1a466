"""Ways to turn a state into candidate circuits. All write the same samples file."""
