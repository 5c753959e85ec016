"""A visitor of the phone page who speaks plain HTTP, and a camera."""

import contextlib
import io
import json

import httpx
import zxingcpp
from PIL import Image, ImageOps

PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}


class Visitor:
    def __init__(self, human, line):
        self._human, opened = human, human.data(line)
        self.link, self.origin = opened["link"], f"http://{opened['address']}"
        self.secret = self.link.partition("#")[2]
        self.http = httpx.Client(base_url=self.origin, trust_env=False, verify=False, timeout=30)

    def _headers(self, changed):
        headers = {"Origin": self.origin, "Authorization": f"Bearer {self.secret}"} | changed
        return {name: value for name, value in headers.items() if value is not None}

    def post(self, call, headers=None, **fields):
        return self.http.post(f"/api/{call}", json=fields, headers=self._headers(headers or {}))

    def send(self, call, content):
        return self.http.post(f"/api/{call}", content=content, headers=self._headers({}))

    def pair(self, name="Pixel"):
        self.secret = self.post("pair", pin=self._human.data("/phone pair")["pin"], name=name).json()[
            "secret"
        ]
        return self

    def act(self, line):
        return self.post("act", line=line).raise_for_status().json()

    def watch(self, line):
        """Its messages, until the stream ends."""
        request = self.http.build_request(
            "POST", "/api/watch", json={"line": line}, headers=self._headers({})
        )
        with contextlib.closing(self.http.send(request, stream=True).raise_for_status()) as response:
            yield from (json.loads(one.removeprefix("data: ")) for one in response.iter_lines() if one)

    def first(self, line):
        """The message that brings the view."""
        with contextlib.closing(self.watch(line)) as messages:
            return next(news for news in messages if "view" in news)

    def close(self):
        self.http.close()


def scan(picture):
    """The text of the QR code in a PNG file's bytes, which must be dark on light."""
    found = zxingcpp.read_barcode(Image.open(io.BytesIO(picture)), try_invert=False)
    return found and found.text


def scan_cells(cells):
    """The same for a dark terminal's rows of cells, each a character and whether it is black on white."""
    picture = Image.new("L", (max(map(len, cells)), 2 * len(cells)))
    for y, row in enumerate(cells):
        for x, (character, is_black_on_white) in enumerate(row):
            for half, inked in enumerate(("▀█", "▄█")):
                picture.putpixel((x, 2 * y + half), 255 * ((character in inked) != is_black_on_white))
    ImageOps.scale(ImageOps.expand(picture, 4), 6, Image.Resampling.NEAREST).save(file := io.BytesIO(), "PNG")
    return scan(file.getvalue())
