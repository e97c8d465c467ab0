"""Stand-ins for the original C tools, with their flags, defaults and files. Each is a module with a TOOL."""

TOOLS = {"word2vec": "the original word2vec tool, with its flags"}
