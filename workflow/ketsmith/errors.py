"""The error that users see as one line."""


class KetsmithError(Exception):
    """A fault that the user can mend. The message names the cause and, if it can, the fix."""
