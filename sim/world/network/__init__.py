"""Links, the medium that sets their rates, and routes over them."""
