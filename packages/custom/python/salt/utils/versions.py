import functools
import logging
import operator
import re
from typing import Any, List, Tuple

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


@functools.total_ordering
class LooseVersion:
    """Compares runs of digits as numbers, and anything else as text."""

    def __init__(self, vstring: object) -> None:
        self.vstring = str(vstring)
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"\d+|[^\d.]+", self.vstring)]

    def _key(self) -> List[Tuple[bool, Any]]:
        return [(isinstance(part, str), part) for part in self.version]

    def __eq__(self, other: object) -> bool:
        return self._key() == LooseVersion(other)._key()

    def __lt__(self, other: object) -> bool:
        return self._key() < LooseVersion(other)._key()

    def __hash__(self) -> int:
        return hash(tuple(self.version))

    def __str__(self) -> str:
        return self.vstring


class Version(LooseVersion):
    """Also knows that 1.0 is 1.0.0, and that 1.0rc1 comes before both."""

    def __init__(self, vstring: object) -> None:
        super().__init__(vstring)
        release, suffix = re.findall(r"^v?([\d.]*)(.*)$", self.vstring)[0]
        numbers = LooseVersion(re.sub(r"(\.0+)*\.?$", "", release)).version
        stage = 0 if not suffix else 1 if re.match(r"[-_]?(post|\d)|\+", suffix) else -1
        self._order = (numbers, stage, not suffix.startswith("dev"), LooseVersion(suffix))

    def __eq__(self, other: object) -> bool:
        return self._order == Version(other)._order

    def __lt__(self, other: object) -> bool:
        return self._order < Version(other)._order

    def __hash__(self) -> int:
        return hash(tuple(self._order[0]))


StrictVersion = parse = Version


def version_cmp(pkg1: object, pkg2: object, ignore_epoch: bool = False) -> int:
    first, second = (LooseVersion(str(each).split(":", 1)[-1] if ignore_epoch else each) for each in (pkg1, pkg2))
    return (second < first) - (first < second)


def compare(ver1: Any = "", oper: str = "==", ver2: Any = "", cmp_func: Any = None, ignore_epoch: bool = False) -> bool:
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return order is not None and oper in _OPERATORS and bool(_OPERATORS[oper](order, 0))


def warn_until(version: object, message: str, *_args: object, **_options: object) -> None:
    logging.getLogger(__name__).warning(message.replace("{version}", str(version)))
