"""`ketsmith check`: short jobs that try on a cluster what the long ones will do."""
