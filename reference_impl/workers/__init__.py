"""Workers: each is a process that speaks the protocol of docs/autoresearch/workers.md."""
