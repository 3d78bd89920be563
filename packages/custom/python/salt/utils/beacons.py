"""For the settings of a beacon, which are a list of dictionaries."""


def list_to_dict(config):
    return {key: value for part in config for key, value in part.items()}


def remove_hidden_options(config, whitelist):
    config[:] = [part for part in config if not any(key.startswith("_") and key not in whitelist for key in part)]
    return config
