"""The figures, and the print style that they share."""
