"""Writing files safely."""

import os
import threading
from pathlib import Path


def replace_text(path: Path, text: str) -> None:
    """Write a file in one step, so that a failure leaves its last version. Raises OSError."""
    draft = path.with_name(f".gnsslab-{os.getpid()}-{threading.get_ident()}.part")
    try:
        draft.write_text(text, "utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
