"""For the settings of a beacon, which are a list of dictionaries."""

from typing import Any, Container, Dict, List


def list_to_dict(config: List[Dict[str, Any]]) -> Dict[str, Any]:
    return {key: value for part in config for key, value in part.items()}


def remove_hidden_options(config: List[Dict[str, Any]], whitelist: Container[str]) -> List[Dict[str, Any]]:
    config[:] = [part for part in config if not any(key.startswith("_") and key not in whitelist for key in part)]
    return config
