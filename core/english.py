"""English words that search can do without."""

FILLERS = frozenset("a an and are be is it of that the this to will you your".split())  # noqa: SIM905

STOP_WORDS = FILLERS | frozenset(
    """about after again all also am any as at been before being but by can could d did do does doing don for
    from had has have here how i if in into its just ll m me my on or our please re s should so some such t
    than their them then there these they those too us ve very was we were what when where which while who why
    with would""".split()  # noqa: SIM905
)
