"""How the clients in this package reach a master or a minion: by asking the Muster process that hosts them."""

from typing import Any, Dict, Mapping, Optional

from muster_host import shared

Options = Mapping[str, Any]

# A call waits this long at most, and is then repeated.
LONGEST_WAIT = 30.0
PAUSE_WHILE_AWAY = 0.2


def ask(question: str, **details: Any) -> Any:
    return shared.ask(question, **details)


def own_options() -> Options:
    return shared.opts


def options_of(role: str, opts: Optional[Options] = None, path: Optional[str] = None) -> Options:
    """`opts` if they are that role's, and otherwise the file at `path` or beside this process's own configuration."""
    if opts and "sock_dir" in opts and opts.get("__role", role) == role:
        return opts
    if shared.opts.get("__role") == role and path in (None, shared.opts.get("conf_file")):
        return shared.opts
    loaded: Options = ask("readConfig", role=role, path=path)
    return loaded


def address_of(node: str, opts: Options) -> Dict[str, Any]:
    return {"node": node, "sock_dir": opts["sock_dir"], "move_number": opts.get("__move_number", 0)}
