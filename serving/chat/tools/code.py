from serving.chat.tool import Tool

TOOLS: tuple[Tool, ...] = ()
