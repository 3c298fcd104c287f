from tools.declaration.tool import AnyTool

TOOLS: list[AnyTool] = []
