"""The error that users see as one line."""


class KetsmithError(Exception):
    """A fault that the user can mend. The message names the cause and, if it can, the fix."""


class Damaged(KetsmithError):
    """A file that cannot be read as what it should be."""

    def __init__(self, path: object) -> None:
        super().__init__(f"{path} is damaged; restore it, or delete it and run again.")


class DamagedWeights(KetsmithError):
    """Those of a finished model, which nothing makes again unasked."""

    def __init__(self, path: object) -> None:
        super().__init__(
            f"{path} is damaged, missing or another model's; restore it, or train its model again "
            "with --forcerun."
        )
