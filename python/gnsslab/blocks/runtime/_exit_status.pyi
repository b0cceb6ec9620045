def fail_at_exit() -> None:
    """Make this process end with status 1 where it would have ended with 0."""
