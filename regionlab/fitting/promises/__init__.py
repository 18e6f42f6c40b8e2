"""Tests whose error is promised from recorded cases, and running a saved test on a table."""
