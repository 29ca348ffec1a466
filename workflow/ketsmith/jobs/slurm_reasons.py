"""What Slurm's reason for not starting a job means for waiting.

Any reason that is not here ends by itself: the queue, busy or absent nodes, a partition that is
down, and limits on what a user, an account or a QoS has at one time.
"""

import re

# The request itself is at fault, or names what the user may not use.
HOPELESS = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|MaxMemPerLimit|(Bad)?Constraints"
    r"|.*Max.*Per(Job|Node)(Limit)?|QOSMin.*|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
    r"|Reservation(Deleted|Invalid)|DependencyNeverSatisfied|DeadLine"
)
# A new job has this in place of most of those, until the scheduler has looked at it.
UNSPECIFIC = "PartitionConfig"
# Slurm has held the job after a launch that failed. A new one may get another node.
BOTCHED = re.compile(r"JobHoldMaxRequeue|BurstBufferOperation|.*requeued.held")
# Only a person or the next allocation ends these: a hold, or a budget that is spent.
NEEDS_A_PERSON = re.compile(
    r"JobHeld(Admin|User)|job.requeued.in.held.state|PartitionInactive|QOSUsageThreshold"
    r"|(Assoc|QOS)Grp((?!.*RunMinutes).*Minutes(Limit)?|WallLimit)"
)
# sbatch's words when the user has as many jobs in the queue as they may.
QUEUE_IS_FULL = re.compile(r"MaxSubmitJob|GrpSubmitJobs|temporarily unable to accept job")
