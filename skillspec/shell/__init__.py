"""Shell command lines, parsed and matched. Nothing here runs them."""
