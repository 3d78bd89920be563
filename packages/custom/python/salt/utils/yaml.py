"""Through Muster's own YAML, so that PyYAML is not needed."""

from typing import IO, Any, Optional

from muster_host import shared
from salt.exceptions import CommandExecutionError

from .stringutils import to_str


class YAMLError(Exception):
    pass


def safe_load(stream: Any) -> Any:
    text = to_str(stream.read() if hasattr(stream, "read") else stream)
    try:
        return shared.ask("callFunction", name="slsutil.deserialize", args=["yaml", text], kwargs={})
    except CommandExecutionError as error:
        raise YAMLError(str(error)) from None


def safe_dump(data: Any, stream: Optional[IO[str]] = None, **options: Any) -> Optional[str]:
    kwargs = {"allow_unicode": True, **options}
    text = str(shared.ask("callFunction", name="slsutil.serialize", args=["yaml", data], kwargs=kwargs)) + "\n"
    if stream is None:
        return text
    stream.write(text)
    return None


load = safe_load
dump = safe_dump
