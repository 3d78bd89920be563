import json
from typing import IO, Any

load = json.load
loads = json.loads


def dumps(obj: Any, **options: Any) -> str:
    return json.dumps(obj, **{"ensure_ascii": False, **options})


def dump(obj: Any, fp: IO[str], **options: Any) -> None:
    fp.write(dumps(obj, **options))
