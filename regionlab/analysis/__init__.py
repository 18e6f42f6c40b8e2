"""Questions about a region: `queries/`, `sweeps/`, `adaptivity/` and exact `formulas/`."""
