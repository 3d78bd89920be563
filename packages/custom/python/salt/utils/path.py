import os
import shutil
from typing import Iterable, Optional

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

islink = os.path.islink
readlink = os.readlink
os_walk = os.walk


def which(exe: Optional[str] = None) -> Optional[str]:
    search_path = ":".join(filter(None, [os.environ.get("PATH"), SYSTEM_PATH]))
    return shutil.which(exe, path=search_path) if exe else None


def which_bin(exes: Iterable[str]) -> Optional[str]:
    return next(filter(None, map(which, exes)), None)


def join(*parts: str) -> str:
    """Unlike `os.path.join`, a later absolute part does not discard the earlier ones."""
    return os.path.normpath(os.path.join(parts[0], *(part.lstrip("/") for part in parts[1:]))) if parts else ""
