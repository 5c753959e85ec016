"""A client of `prl mcp`, built with the official SDK."""

import contextlib

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types


class McpClient(contextlib.ExitStack):
    def __init__(self, project, name="Some Agent", command=("prl", "mcp"), env=None, **options):
        super().__init__()
        server = StdioServerParameters(
            command=command[0], args=list(command[1:]), env=project.env | (env or {}), cwd=project.root
        )
        client = Client(server, client_info=types.Implementation(name=name, version="1"), **options)
        self._portal = self.enter_context(start_blocking_portal())
        self.client = self.enter_context(self._portal.wrap_async_context_manager(client))

    def __exit__(self, *_):
        super().__exit__(None, None, None)  # The SDK would wrap a test's failure in groups of exceptions.

    @classmethod
    def of(cls, project, server):
        """Starts the server that `session/new` describes."""
        env = {one["name"]: one["value"] for one in server["env"]}
        return cls(project, command=[server["command"], *server["args"]], env=env)

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def begin(self, tool, /, **arguments):
        return self._portal.start_task_soon(self.client.call_tool, tool, arguments)

    def call(self, tool, /, **arguments):
        result = self.begin(tool, **arguments).result(60)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def refusal(self, tool, /, **arguments):
        result = self.begin(tool, **arguments).result(60)
        assert result.is_error, result.content[0].text
        return result.content[0].text
