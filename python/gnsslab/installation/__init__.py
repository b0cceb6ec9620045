"""Where this copy is, whether it works, and its place in Companion. NumPy may be broken here."""
