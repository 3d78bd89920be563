"""Runs Python code for Muster. This folder comes first on the path, so its `salt` hides an installed one.

With an argument it runs a part of `muster_host.borrowing` instead, and leaves the path to the installed Salt.
"""

import importlib
import sys

import muster_host

if len(sys.argv) > 1:
    del sys.path[0]
part = f"borrowing.{sys.argv[1]}" if len(sys.argv) > 1 else "server"
importlib.import_module(f"{muster_host.__name__}.{part}").main()
