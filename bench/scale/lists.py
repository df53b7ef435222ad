"""Which parts of the long lists are asked for."""

LAST_CURSOR = 100
"""Lists of history run from the newest entry down to number 1 or 0, by 100, and a cursor is the number to go on below."""
LAST_PAGE = f"cursor={LAST_CURSOR}"
PERIOD = "since=$since&until=$until"
"""The few events that the run began with. An export of all history would take longer than the rest of the run."""
