"""Runs custom modules for Muster. This folder comes first on the path, so its `salt` hides an installed one."""

from muster_host.server import serve

serve()
