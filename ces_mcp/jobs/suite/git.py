"""What git holds of a folder. Outside a repository, or without git, that is nothing."""

import os
import subprocess
from collections.abc import Collection
from functools import cached_property
from pathlib import Path


class Git:
    """Files are named from the folder. A blob is git's id for one content of a file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def blobs(self, files: Collection[str]) -> dict[str, str]:
        """Of the files as they are now."""
        paths = "".join(f"{self._folder / file}\n" for file in files)
        return dict(zip(files, self._run("hash-object", "--stdin-paths", given=paths).split(), strict=False))

    def unchanged(self, files: Collection[str]) -> set[str]:
        """Those that are as the last commit has them. Unlike git's status, this takes no file on trust."""
        rows = (row.partition("\t") for row in self._run("ls-tree", "-rz", "HEAD").split("\0"))
        committed = {file: about.rpartition(" ")[2] for about, _, file in rows}
        return {file for file, blob in self.blobs(files).items() if committed.get(file) == blob}

    @cached_property
    def history(self) -> set[str]:
        """Each file and each blob that the folder has had in the commits of this branch."""
        log = self._run(
            "log", "--format=", "--raw", "-z", "-m", "--no-abbrev", "--no-renames", "--relative", "--", "."
        )
        fields = log.split("\0")
        return {*fields[1::2], *(about.split()[3] for about in fields[::2] if about.strip())}

    def _run(self, *arguments: str, given: str = "") -> str:
        command = ["git", "-c", "log.showSignature=false", "-c", "log.showRoot=true", *arguments]
        try:
            done = subprocess.run(
                command, cwd=self._folder, input=os.fsencode(given), capture_output=True, check=True
            )
        except (OSError, subprocess.SubprocessError):
            return ""
        return os.fsdecode(done.stdout)
