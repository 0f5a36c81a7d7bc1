"""GRPO with a noisy verifier. `settings`, `options`, `results` and the tasks load without torch."""
