"""The command `glmstab`."""

from glmstab.cli.command import main

__all__ = ["main"]
