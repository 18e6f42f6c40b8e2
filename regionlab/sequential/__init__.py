"""The sequential test: its rules, the simulator, the estimates and live use."""
