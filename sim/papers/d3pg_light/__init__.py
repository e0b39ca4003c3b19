"""The figures, tables and claims of the D3PG-Light paper."""
