"""What a workspace must do, as checks that anybody can run on any connector."""

from tools.workspaces.conformance import commands, files, searching, trees
from tools.workspaces.conformance.check import Check, Failed

CHECKS: list[Check] = [*files.CHECKS, *trees.CHECKS, *searching.CHECKS, *commands.CHECKS]

__all__ = ["CHECKS", "Check", "Failed"]
