from tools.declaration.tool import AnyTool
from turns.toolkits import artifacts, memory, skills
from turns.toolkits.ask import ask
from turns.toolkits.plan import plan
from turns.toolkits.task import task
from turns.toolkits.workspace import commands, reads, writes

_ALL: list[AnyTool] = [ask, plan, task, *artifacts.TOOLS, *memory.TOOLS, *skills.TOOLS]
_ALL += [*reads.TOOLS, *writes.TOOLS, *commands.TOOLS]
OUR_TOOLS = {each.name: each for each in _ALL}
