"""The contract between the world and its policies: views, protocols, registry and checker."""
