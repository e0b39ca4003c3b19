"""Reading what users bring: YAML, tables and quantities, with errors that name the place."""
