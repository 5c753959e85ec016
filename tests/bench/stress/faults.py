"""What goes wrong. Each fault returns when it is over, and fails if it did not come about."""

import asyncio
import io
import json
import os
import shutil
import signal
import subprocess
import tarfile
import time

from tests.bench.stage import commit, git, module, source
from tests.bench.stress.agents import SILENCE_SECONDS
from tests.bench.stress.gauges import until
from tests.bench.stress.human import Editor, type_key
from tests.bench.stress.ledger import SHARED

FILES_A_PACKAGE = 100


async def ten_relays(run):
    editors = await asyncio.gather(*(Editor(run.stage).attach() for _ in range(10)))
    pids = {(await editor.run("/status"))["data"]["pid"] for editor in editors}
    if pids != {run.stage.sidecar()}:
        run.findings.append(f"Ten relays reached the sidecars {sorted(pids)}.")
    await asyncio.gather(*(editor.leave() for editor in editors))


async def broken_streams(run):
    async def drop(worker, request):
        request.drop()

    async def end_early(worker, request):
        request.stream(": bye\n\n", b"0\r\n\r\n")

    async def stall_and_drop(worker, request):
        await asyncio.sleep(run.size.fault_seconds)
        request.drop()

    async def stall_until_the_human_steps_in(worker, request):
        await asyncio.sleep(run.size.fault_seconds)
        await run.human.run(f"/send {worker.alias} Are you there?")
        await until(request.writer.is_closing, "the sidecar to hang up on a stalled stream")

    kinds = [drop, end_early, stall_and_drop, stall_until_the_human_steps_in] * max(run.size.agents // 8, 1)
    run.mishaps += (mishaps := [(kind, asyncio.Future()) for kind in kinds])
    await asyncio.gather(*(over for _, over in mishaps))
    run.counts["streams dropped or stalled"] += len(mishaps)


async def stall_for_good(run):
    """Nobody steps in, so the sidecar must give up on the stream by itself. That takes ten minutes."""

    async def watch(request):
        began = time.monotonic()
        await until(request.writer.is_closing, "the end of a silent stream", SILENCE_SECONDS + 60)
        run.counts["seconds until a silent stream was given up"] = round(time.monotonic() - began)

    async def stall(worker, request):
        worker.is_stalled = worker.is_resting = True
        run.tasks.create_task(watch(request))

    run.mishaps.append((stall, asyncio.Future()))


async def storm(run):
    """It lasts until someone has given up, who is resumed afterwards."""
    endpoint, has_header = run.stage.endpoint, run.round % 2 == 0
    endpoint.refusal = [f"Retry-After: {run.size.fault_seconds / 5}"] * has_header
    run.no_storm.clear()
    await run.human.hears("parallel/state", lambda state: any(a["state"] == "error" for a in state["agents"]))
    await asyncio.sleep(run.size.fault_seconds / 5)
    endpoint.refusal = None
    run.no_storm.set()


async def suspended_editor(run):
    """As after Ctrl-Z. The others are timed while it reads, and then while it does not."""
    editor = await Editor(run.stage).attach(events=True)
    texts = [editor.open(path) for path in SHARED[:4]]
    with run.gauges.timing("reading"):
        await asyncio.sleep(run.size.fault_seconds * 2)
    before = run.gauges.mebibytes()
    editor.relay.send_signal(signal.SIGSTOP)
    with run.gauges.timing("suspended"):
        await asyncio.sleep(run.size.fault_seconds * 2)
    run.gauges.backlogs.append(run.gauges.mebibytes() - before)
    editor.relay.send_signal(signal.SIGCONT)
    async with run.rest():
        await until(
            lambda: all(text.content == text.file.read_text() for text in texts), "an editor to catch up"
        )
    await editor.leave()


async def guests(run):
    """They type in the files that the human has open too, and save."""

    async def visit(path, ending):
        editor = await Editor(run.stage).attach()
        text = editor.open(path)
        for _ in range(5):
            label, key = type_key(text, "guest", run.random)
            run.ledger.typed[path, label] += key
            run.counts["keystrokes"] += 1
            await asyncio.sleep(run.size.thinking / 5)
        await text.save()
        await editor.sync()
        type_key(text, "guest", run.random)  # Never saved, so it must not turn up.
        if ending == "killed while saving":
            await editor.request("textDocument/willSaveWaitUntil", reason=1, textDocument={"uri": text.uri})
        if ending != "quits":
            editor.relay.kill()
        await editor.leave()
        run.counts["editors that came and went"] += 1

    for _ in range(max(run.size.agents // 8, 1)):
        paths = run.random.sample(SHARED[:4], 3)
        await asyncio.gather(*map(visit, paths, ["quits", "killed", "killed while saving"]))


async def switch_branch(run):
    root, name = run.stage.root, f"round-{run.round}"
    files = {module(number): source(60, f"{name} {number}") for number in range(run.size.modules)}
    await asyncio.to_thread(commit, root, files, name, git(root, "rev-parse", "HEAD").strip())
    asked = run.counts["branch prompts"]
    run.switches_begun += 1
    await asyncio.to_thread(git, root, "switch", "--quiet", name)
    run.switches_done += 1
    await until(lambda: run.counts["branch prompts"] > asked, "an agent to ask about the branch")


async def install_ignored(run):
    await _install(run, "ignored", by_agent=run.round % 2 == 1)


async def install_unignored(run):
    """The human then sees the mess, and deletes it."""
    await _install(run, "unignored", by_agent=run.round % 2 == 0)


async def _install(run, folder, *, by_agent):
    place = run.stage.root / folder
    command = f"cd {folder} && npm install --offline --no-audit --no-fund --no-save ~/packages/*.tgz"
    if by_agent:
        worker = next(
            worker for worker in run.workers.values() if not (worker.is_leaving or worker.is_stalled)
        )
        worker.errand = command, (ended := asyncio.Future())
        said = await ended
    else:
        npm = await run.stage.spawn("sh", "-c", command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        said = (await npm.communicate())[0]
    installed = sum(len(names) for _, _, names in os.walk(place / "node_modules"))
    assert installed >= run.size.packages * FILES_A_PACKAGE, said
    run.counts["files installed by npm"] += installed
    began = time.monotonic()
    await run.human.run("/changes")
    run.gauges.listings.append(time.monotonic() - began)
    await asyncio.to_thread(shutil.rmtree, place / "node_modules")


def pack(folder, packages):
    """Tarballs, as a registry would serve them."""
    folder.mkdir()
    for number in range(packages):
        files = {"package.json": json.dumps({"name": f"part-{number}", "version": "1.0.0"})}
        for file in range(FILES_A_PACKAGE):
            rows = (f"export function f{number}_{file}_{row}(a) {{ return a; }}\n" for row in range(30))
            files[f"lib/{file // 20}/file{file}.js"] = "".join(rows)
        with tarfile.open(folder / f"part-{number}.tgz", "w:gz") as archive:
            for name, text in files.items():
                entry = tarfile.TarInfo(f"package/{name}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))


FAULTS = (
    broken_streams,
    guests,
    suspended_editor,  # Before the storm, whose waits to retry would count as the usual delay.
    storm,
    ten_relays,
    switch_branch,
    install_ignored,
    install_unignored,
)
