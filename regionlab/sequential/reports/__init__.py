"""What tests, simulations and designs print."""
