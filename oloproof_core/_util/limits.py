"""The sizes past which input is refused."""

MAX_FILE_BYTES = 2 * 1024**3
MAX_ROWS = 20_000_000
MAX_NAME_LENGTH = 512
MAX_POLICY_BYTES = 1024**2

TOO_LARGE = "it is larger than the limit of 2 GiB for a file. Split it by criterion."
TOO_MANY_ROWS = "it has more than the limit of 20 million rows. Split it by criterion."
