"""Who may read, who may act, and how a reader becomes a paired device."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from parallel_sidecar.companions.phone import record
from parallel_sidecar.companions.phone.record import Device
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.keys import Keys
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.views import Action

LINK = "link"
"""Stands for all who hold the link, where a device has its id."""
PIN_DIGITS, PIN_TRIES, PIN_SECONDS = 6, 5, 300
MAX_DEVICES = 16
MAX_STREAMS_EACH = 8


class Refused(ParallelError):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


@dataclass
class _Pin:
    digits: str = field(repr=False)
    until: float
    tries: int = PIN_TRIES


class Access:
    def __init__(self, file: Path, keys: Keys, tell: Callable[[Ready], None]) -> None:
        self._file, self._keys, self._tell = file, keys, tell
        self.record = record.load(file)
        self.token = self._new_secret()
        """The link's. It is never stored."""
        self._pin: _Pin | None = None
        self._streams: dict[str, list[asyncio.Event]] = {}

    def store(self, **changes: object) -> None:
        changed = self.record.model_copy(update=changes)
        record.save(self._file, changed)
        self.record = changed

    def holder(self, secret: str) -> str | None:
        """A device's id, or `LINK`."""
        known = {LINK: record.digest(self.token)} | {one.id: one.sha256 for one in self.record.devices}
        given = record.digest(secret).encode()
        found = next((who for who, own in known.items() if secrets.compare_digest(own.encode(), given)), None)
        if found:
            self._keys.learn([secret])
        return found

    def new_pin(self) -> str:
        """It replaces the last, and pairs one device."""
        if len(self.record.devices) >= MAX_DEVICES:
            raise ParallelError(f"{MAX_DEVICES} devices are paired, the limit. See /phone devices.")
        digits = f"{secrets.randbelow(10**PIN_DIGITS):0{PIN_DIGITS}}"
        self._pin = _Pin(digits, time.time() + PIN_SECONDS)  # Not the monotonic clock: a laptop sleeps.
        return digits

    def pair(self, digits: str, name: str) -> str:
        """Returns the new device's secret."""
        self._spend_pin("".join(digits.split()))
        secret, number = self._new_secret(), self.record.ever_paired + 1
        name = one_line(visible(name), 40) or "Phone"
        device = Device(id=f"d{number}", name=name, sha256=record.digest(secret), paired_at=time.time())
        self.store(devices=[*self.record.devices, device], ever_paired=number)
        revoke = Action(title="Revoke", command=f"/phone revoke {device.id}")
        self._tell(Ready(text=f'Paired "{name}" as {device.id}. It can reply and approve.', actions=[revoke]))
        return secret

    def revoke(self, devices: list[str]) -> None:
        """Also replaces the link, which each of them has seen, and ends the streams of both."""
        if (kept := [one for one in self.record.devices if one.id not in devices]) != self.record.devices:
            self.store(devices=kept)
        self.token, self._pin = self._new_secret(), None
        for who in (LINK, *devices):
            for ended in self._streams.get(who, ()):
                ended.set()

    def shut(self) -> None:
        """The devices stay paired."""
        self.revoke([])
        for streams in self._streams.values():
            for ended in streams:
                ended.set()

    def watching(self, who: str) -> int:
        return sum(not ended.is_set() for ended in self._streams.get(who, ()))

    @contextlib.contextmanager
    def stream(self, who: str) -> Iterator[asyncio.Event]:
        """The event is set when the stream must end."""
        if self.watching(who) >= MAX_STREAMS_EACH:
            raise Refused(429, f"The page is open {MAX_STREAMS_EACH} times already, which is the limit.")
        self._streams.setdefault(who, []).append(ended := asyncio.Event())
        try:
            yield ended
        finally:
            self._streams[who].remove(ended)

    def _spend_pin(self, digits: str) -> None:
        pin = self._pin
        if not pin or time.time() > pin.until:
            raise Refused(403, "No PIN is valid now. Run /phone pair in your editor.")
        if secrets.compare_digest(digits.encode(errors="replace"), pin.digits.encode()):
            self._pin = None
            return
        pin.tries -= 1
        if pin.tries:
            raise Refused(403, f"Wrong PIN: {count(pin.tries, 'attempt')} left.")
        self._pin = None
        text = f"The phone's PIN is void after {PIN_TRIES} wrong attempts. If not yours, revoke the link."
        revoke = Action(title="Revoke the link", command=f"/phone revoke {LINK}")
        self._tell(Ready(level="warning", text=text, actions=[revoke]))
        raise Refused(429, "Too many wrong PINs. Run /phone pair in your editor for a new one.")

    def _new_secret(self) -> str:
        self._keys.learn([secret := secrets.token_urlsafe(16)])
        return secret
