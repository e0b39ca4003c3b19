"""The contract between the world and its policies: views, protocols and the registry."""
