"""Where long work says what it is doing. The command shows it, on a terminal only."""

import logging

PROGRESS = logging.getLogger("oloproof.progress")
