"""The part of a paper that the orchestrator writes, from the ledger, and the gates on the rest."""
