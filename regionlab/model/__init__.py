"""What the user describes: laws, availability, actions, budgets, policies, and the model file."""
