"""The tools that this process has loaded from the home folder, by name."""

from tools.declaration.tool import AnyTool

loaded_tools: dict[str, AnyTool] = {}
