"""From what a rule prefers to the sources that are read, within the actions and the budgets."""
