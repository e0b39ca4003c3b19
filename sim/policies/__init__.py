"""The built-in policies. They use the same interface as a user's."""
