"""Running a test on real readings: live, or on recorded cases."""
