"""`skillrun review`: the mock review of a paper, and the measure of a reviewer."""
