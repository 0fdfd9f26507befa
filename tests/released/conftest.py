# The example packages' tests run in a process of their own.
collect_ignore = ["examples"]
