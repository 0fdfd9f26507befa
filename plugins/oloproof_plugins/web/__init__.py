"""The web page behind `oloproof serve`."""
