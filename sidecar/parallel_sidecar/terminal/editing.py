"""A step's page, in the user's own editor."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from parallel_sidecar.errors import ParallelError


def edited(text: str, env: Mapping[str, str]) -> str:
    """Raises if the editor does not end well, as after Vim's `:cq`."""
    import subprocess
    import tempfile

    command = env.get("VISUAL", "").strip() or env.get("EDITOR", "").strip() or "vi"
    with tempfile.TemporaryDirectory(prefix="parallel-") as folder:
        file = Path(folder, "page.md")
        file.write_text(text, encoding="utf-8", errors="replace")
        try:
            # Standard output may be a pipe, and the terminal is at standard error.
            if code := subprocess.run([*shlex.split(command), file], stdout=2).returncode:
                raise ParallelError(f"{command} ended with {code}, so the text is as it was.")
            return file.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")
        except (OSError, ValueError) as error:
            raise ParallelError(f"Cannot edit with {command}: {error}. Set VISUAL or EDITOR.") from None
