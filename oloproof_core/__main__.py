from oloproof_core.cli import run

run()
