"""From a file, frame or rows to a checked run, and back to a file."""
