"""What the command, Python and the web page all call."""
