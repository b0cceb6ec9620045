"""The reference's pages on Python, Companion and the commands."""

import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

import click
import yaml
from gnuradio import gnsslab, gr
from gnuradio.gnsslab.cli import gnsslab as main_command
from key_pages import file_keys, message_keys
from tables import ROOT, code, plain, settings_table, table


def expand(page: str) -> str:
    """Replace a line that is a link with a title by the paragraphs that the title names."""
    makers: dict[str, Callable[[], Iterator[str]]] = {
        one.__name__: one
        for one in (python_names, companion_blocks, commands, file_keys, message_keys)
    }
    return re.sub(r'(?m)^\[.*\]\(\S+ "(\w+)"\)$', lambda link: "\n\n".join(makers[link[1]]()), page)


def _prose(text: str | None) -> str:
    text = plain(inspect.cleandoc(text or "").partition("Settings:\n")[0])
    return re.sub(r"\bdocs/([\w-]+\.md)", r"[](../\1)", text)


def _described(name: str, owner: Any, function: Any) -> Iterator[str]:
    settings = function.settings.described() if hasattr(function, "settings") else {}
    words = [
        one.name if one.default is one.empty else f"{one.name}={one.default!r}"
        for one in inspect.signature(function).parameters.values()
        if one.name != "self" and (one.name not in settings or one.kind is not one.KEYWORD_ONLY)
    ]
    yield f"```python\n{name}({', '.join(words + ['...'] * bool(settings))})\n```"
    yield _prose(inspect.getdoc(owner))
    if settings:
        yield settings_table(settings, "Setting")


def _members(owner: type) -> Iterator[str]:
    for name, member in vars(owner).items():
        if name.startswith("_") or hasattr(gr.basic_block, name):
            continue
        yield f"#### {owner.__name__}.{name}"
        if isinstance(member, property):
            yield f"An attribute. {_prose(member.__doc__)}"
        else:
            yield from _described(name, member, member)


def _kind(public: Any) -> str:
    if not inspect.isclass(public):
        return "Functions"
    if issubclass(public, Exception):
        return "Errors"
    return "Blocks" if ".blocks." in public.__module__ else "Classes for arrays"


def python_names() -> Iterator[str]:
    names = sorted(set(gnsslab.__all__) - {"__version__"}, key=str.lower)
    for kind in ("Blocks", "Functions", "Classes for arrays", "Errors"):
        yield f"## {kind}"
        for name in names:
            if _kind(public := getattr(gnsslab, name)) != kind:
                continue
            yield f"### {name}"
            if kind == "Errors":
                yield f"A {code(public.__base__.__name__)}. {_prose(public.__doc__)}"
            elif kind == "Functions":
                yield from _described(f"gnsslab.{name}", public, public)
            else:
                yield from _described(f"gnsslab.{name}", public, public.__init__)
                yield from _members(public)
    yield f"## The version\n\n`gnsslab.__version__` is {code(gnsslab.__version__)}."


def _label(text: object) -> str:
    """A label may be an expression, which begins with its usual text."""
    quoted = re.match(r"""\$\{.*?['"](.*?)['"]""", str(text))
    return plain(quoted[1] if quoted else str(text))


def _field(field: dict[str, Any]) -> tuple[str, ...]:
    labels = list(map(_label, field.get("option_labels", field.get("options", ()))))
    default = field.get("default", "")
    if default in field.get("options", ()):
        default = labels[field["options"].index(default)]
    tab, label = field.get("category", "General"), _label(field.get("label", ""))
    return label, code(field["id"]), tab, plain(str(default)), "; ".join(labels) * (len(labels) > 1)


def _help_line(line: str) -> str:
    """Companion's help is plain text, in which `Ports:` is a heading and `in: ...` an item."""
    line = re.sub(r"^(\w+):$", r"**\1**", _prose(line))
    return re.sub(r"^([^.:]{1,50}): ", r"- *\1*: ", line)


def companion_blocks() -> Iterator[str]:
    for path in sorted((ROOT / "grc").glob("*.block.yml")):
        block = yaml.safe_load(path.read_text("utf-8"))
        name = block["id"].removeprefix("gnsslab_")
        yield f"## {block['label']}"
        yield (
            f"Under *{re.sub(r'[][]', '', block['category'])}*. Its id is {code(block['id'])}, "
            f"and it makes [{code(name)}](python.md#{name})."
        )
        yield from map(_help_line, block["documentation"].splitlines())
        ports = [
            (code(port.get("id", port.get("label", default))), side.title()[:-1], port["domain"])
            for side, default in (("inputs", "in"), ("outputs", "out"))
            for port in block.get(side, ())
        ]
        yield table(("Port", "Side", "Kind"), ports)
        fields = [_field(one) for one in block["parameters"] if one.get("hide") != "all"]
        yield table(("Field", "Id", "Tab", "Default", "Choices"), fields)


def _option(option: click.Option, context: click.Context) -> tuple[str, str, str]:
    names, text = option.get_help_record(context) or ("", "")
    text, _, note = text.partition("  [")
    note = note.removesuffix("]").removeprefix("default: ")
    return code(names.replace("|", r"\|")), plain(text), plain(note)


def _command(command: click.Command, context: click.Context, level: int) -> Iterator[str]:
    yield f"{'#' * level} {context.command_path}"
    yield f"```text\n{context.command_path} {' '.join(command.collect_usage_pieces(context))}\n```"
    yield from map(_prose, (command.help, command.epilog))
    if options := [one for one in command.params if isinstance(one, click.Option)]:
        yield table(("Option", "Meaning", "Default"), (_option(one, context) for one in options))
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            inner = command.get_command(context, name)
            assert inner
            depth = level + bool(context.parent)
            yield from _command(inner, click.Context(inner, context, name), depth)


def commands() -> Iterator[str]:
    return _command(main_command, click.Context(main_command, info_name="gnsslab"), 2)
