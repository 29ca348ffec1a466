"""The measured numbers of the manual: from a study's results to a summary, and on to the pages."""
