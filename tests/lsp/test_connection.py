import asyncio
import gc
import socket
import weakref

from parallel_sidecar.lsp.channel import Channel
from parallel_sidecar.lsp.connection import Connection


class Result(dict):
    pass


async def test_the_result_of_a_command_is_not_kept_once_it_is_sent():
    ours, theirs = [Channel(*await asyncio.open_unix_connection(sock=end)) for end in socket.socketpair()]
    connection, made = Connection(ours), []

    async def run(*arguments):
        made.append(weakref.ref(result := Result(rows=list(arguments))))
        return result

    connection.protocol.fm.commands["run"] = run
    for number in range(3):
        params = {"command": "run", "arguments": [number]}
        connection.receive(
            {"jsonrpc": "2.0", "id": number, "method": "workspace/executeCommand", "params": params}
        )
        assert (await theirs.receive())["result"] == {"rows": [number]}
    gc.collect()
    assert [result() for result in made] == [None] * 3
    ours.close()
    theirs.close()
