import fcntl
import os
import shutil
import tempfile
from contextlib import contextmanager, suppress
from typing import IO, Any, Iterator, Optional


def fopen(file: Any, mode: str = "r", *args: Any, **options: Any) -> IO[Any]:
    if "b" not in mode and len(args) < 2:
        options.setdefault("encoding", "utf-8")
    return open(file, mode, *args, **options)


@contextmanager
def flopen(file: Any, mode: str = "r", *args: Any, **options: Any) -> Iterator[IO[Any]]:
    with fopen(file, mode, *args, **options) as handle:
        fcntl.flock(handle, fcntl.LOCK_EX if set(mode) & set("wax+") else fcntl.LOCK_SH)
        yield handle


def mkstemp(*args: Any, close_fd: bool = True, **options: Any) -> Any:
    descriptor, path = tempfile.mkstemp(*args, **options)
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


def safe_rm(tgt: str) -> None:
    with suppress(OSError):
        os.remove(tgt)


def rm_rf(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        os.remove(path)


@contextmanager
def set_umask(mask: Optional[int]) -> Iterator[None]:
    before = None if mask is None else os.umask(mask)
    try:
        yield
    finally:
        if before is not None:
            os.umask(before)
