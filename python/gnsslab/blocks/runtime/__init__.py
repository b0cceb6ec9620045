"""What the blocks share: supervision, messages, buffers and base classes."""
