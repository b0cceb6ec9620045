"""Options that several commands share. Values stay text: the engines check them."""

import click

backend = click.option(
    "--backend",
    default="auto",
    metavar="auto|cuda|cpu",
    help="Where to compute. auto takes a working GPU, or else the CPU.",
)
threads = click.option("--threads", metavar="N", help="CPU threads.  [default: one a core]")
