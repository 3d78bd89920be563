"""Answers a JSON list of [kind, text] on standard input with what Jinja2 or PyYAML makes of each: null for an error."""

import json
import sys
import warnings

import jinja2
import jinja2.sandbox
import yaml

warnings.simplefilter("ignore")


class DoubleQuoted(str):
    def __repr__(self):
        return yaml.dump(str(self), Dumper=yaml.CSafeDumper, default_style='"', allow_unicode=True, width=2**30).rstrip()


def as_printed(value, is_dict_value=False):
    """Unlike plain Jinja, Salt prints a dict's value that has a line break or a tab in YAML's double quotes."""
    if isinstance(value, dict):
        return {key: as_printed(member, True) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return (list if isinstance(value, list) else tuple)(map(as_printed, value))
    return DoubleQuoted(value) if is_dict_value and type(value) is str and set(value) & set("\n\r\t") else value


def jinja(**options):
    environment = jinja2.sandbox.SandboxedEnvironment(
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        # Constant folding would print infinity as a name, and hide errors in branches.
        optimized=False,
        finalize=as_printed,
        **options,
    )
    return lambda text: environment.from_string(text).render()


def dump(flow):
    def write(text):
        written = yaml.dump(json.loads(text), Dumper=yaml.CSafeDumper, default_flow_style=flow, allow_unicode=True)
        return written.removesuffix("...\n") if written.endswith("\n...\n") else written

    return write


# Salt uses libyaml where PyYAML has it, as its own packages do.
KINDS = {
    "jinja": jinja(),
    "jinja-trimmed": jinja(trim_blocks=True, lstrip_blocks=True),
    "yaml-load": lambda text: repr(yaml.load(text, Loader=yaml.CSafeLoader)),
    "yaml-flow": dump(True),
    "yaml-block": dump(False),
}


def answer(kind, text):
    run = KINDS[kind]
    try:
        return run(text)
    except Exception:
        return None


if not yaml.__with_libyaml__:
    sys.exit("PyYAML was built without libyaml")
print(f"Jinja2 {jinja2.__version__}, PyYAML {yaml.__version__}", file=sys.stderr)
json.dump([answer(*case) for case in json.load(sys.stdin)], sys.stdout)
