"""Is an output current? Running a job, and keeping its work. The graph is the rules' alone."""
