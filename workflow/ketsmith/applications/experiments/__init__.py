"""The stages that put each application to the test."""
