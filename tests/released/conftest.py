import pytest

from support.companion import RELEASED


@pytest.fixture
def files(tmp_path):
    """A copy of the stored files, whose paths lead to one another."""
    for path in (RELEASED / "files").iterdir():
        content = path.read_bytes()
        if path.suffix == ".sigmf-meta":
            content = content.replace(b"/tmp/bench", bytes(tmp_path))
        (tmp_path / path.name).write_bytes(content)
    return tmp_path
