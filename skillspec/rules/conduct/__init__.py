"""The rules of the bundled skill `conduct`. They watch steps, so they work on any transcript."""
