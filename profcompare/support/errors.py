class ProfcompareError(Exception):
    """Something that the user can put right. The message says what and how."""


class InputError(ProfcompareError):
    """A profile, snapshot, policy or metrics file cannot be used."""


class UsageError(ProfcompareError):
    """An option or argument is wrong."""


class NoKernels(InputError):
    """A sound profile of a process that launched nothing."""
