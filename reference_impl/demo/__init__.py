"""`skillrun start --demo`: a scripted task that needs no key or network."""
