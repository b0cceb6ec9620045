"""gnsslab companion."""

import click

from ..installation.companion import open_companion, set_registered


@click.command()
@click.argument("flowgraphs", nargs=-1, metavar="[FLOWGRAPH]...")
@click.option("--register", is_flag=True, help="Only register the blocks: open no window.")
@click.option("--unregister", is_flag=True, help="Take the blocks out of Companion again.")
def companion(flowgraphs: tuple[str, ...], register: bool, unregister: bool) -> None:
    """Register the blocks with GNU Radio Companion, and open it with this Python.

    FLOWGRAPH is a .grc file, or an example's name, such as b1_live. An example is copied into the
    current folder first, unless it is there already.
    """
    if register + unregister + bool(flowgraphs) > 1:
        raise click.UsageError("give only one of --register, --unregister and flowgraphs")
    if register or unregister:
        set_registered(register)
    else:
        open_companion(flowgraphs)
