"""Also has the flat names from before Salt 2018.3."""

from .._lazy import import_on_use
from .args import clean_kwargs
from .data import is_true, traverse_dict_and_list
from .files import flopen, fopen
from .path import which, which_bin
from .platform import is_darwin, is_linux, is_proxy, is_windows
from .stringutils import to_bytes, to_str, to_unicode

__all__ = [
    "clean_kwargs",
    "flopen",
    "fopen",
    "is_darwin",
    "is_linux",
    "is_proxy",
    "is_true",
    "is_windows",
    "to_bytes",
    "to_str",
    "to_unicode",
    "traverse_dict_and_list",
    "which",
    "which_bin",
]

import_on_use(__name__)
