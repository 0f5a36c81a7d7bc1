"""The mechanical gates of a LaTeX paper. `gates.run_gates` runs them."""
