"""Running a test many times on drawn readings, and estimating what it does."""
