"""Help for the author of rules: each rule in words, and a brief for their own agent. We call no model."""
