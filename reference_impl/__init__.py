"""The reference implementation of the protocol. The checker never imports it."""
