import pytest

from parallel_sidecar.symbols.reading import error_line, outline_of

TOTAL, TAXED = "def total(items): ...\n", "def total(items, tax): ...\n"
CART = "class Cart:\n    def __init__(self): ...\n    def add(self, item): ...\n"
COUNTED = CART.replace("item", "item, count")


def last_line(text):
    return text.count("\n")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app.py", "from shop.api import total\ntotal(1)"),
        ("app.py", "from shop.api import total as sum_up\nsum_up(1)"),
        ("app.py", "import shop.api\nimport shop.other\nshop.api.total(1)"),
        ("app.py", "import shop.api as api\napi.total(1)"),
        ("app.py", "from shop import api\napi.total(1)"),
        ("app.py", "from shop import total\ntotal(1)"),
        ("app.py", "import shop\nf'{shop.total(1)}'"),
        ("tests/test_app.py", "def test():\n    from shop.api import total\n    total(x for x in y)"),
        ("src/shop/app.py", "from .api import total\ntotal(items=1)"),
        ("src/shop/app.py", "from . import api\napi.total(1)"),
        (
            "src/shop/web/app.py",
            "from ..api import total\nclass A:\n    total = 1\n    def f(self): total(1)",
        ),
    ],
)
def test_a_changed_signature_is_flagged_however_it_was_imported(drift, path, text):
    before = {"src/shop/__init__.py": "from .api import total", "src/shop/api.py": TOTAL, path: text}
    assert drift(before, {"src/shop/api.py": TAXED}) == [(path, last_line(text))]


@pytest.mark.parametrize(
    "text",
    [
        "from other import total\ntotal(1)",
        "from elsewhere import total\ntotal(1)",
        "from api import total\n# total(1)\n'total(1)'",
        "from api import total\ndef f(total): total(1)",
        "from api import total\ndef f():\n    total(1)\n    for total in x: ...",
        "from api import total\n[total(1) for total in x]\nlambda total: total(1)",
        "from api import total\ndef f():\n    with x as (total, y): total(1)",
        "from api import total\ndef f():\n    match x:\n        case [total]: total(1)",
        "from api import total\ndef f():\n    global total\n    total = g\ntotal(1)",
        "from api import total\ntotal(*x)\ntotal(1, **x)\nx.total(1)\nf(total=1)",
        "from api import total\ntotal()",
        "from api import total\nwith raises(TypeError): total(1)",
        "try: from api import total\nexcept ImportError: from other import total\ntotal(1)",
        "import api\napi.total = fake\napi.total(1)",
        "from api import total\ntotal(1)\ndef broken(:",
    ],
)
def test_namesakes_comments_strings_and_doubts_raise_nothing(drift, text):
    assert drift({"api.py": TOTAL, "other.py": TOTAL, "app.py": text}, {"api.py": TAXED}) == []


@pytest.mark.parametrize(
    "now",
    [
        "def total(items, tax=0, *, rounded=True): ...",
        "def total(things): ...",
        "def total(*items): ...",
        "@inject\ndef total(items, tax): ...",
        TAXED + "total = partial(total, tax=0)",
        "@overload\ndef total(items): ...\n@overload\ndef total(items, tax): ...",
        "if new:\n    def total(items, tax): ...\nelse:\n    def total(items): ...",
        "from elsewhere import total",
        "from math import fsum as total",
        "from other import total",
        "from elsewhere import *",
        "def __getattr__(name): ...",
        "def total(items, tax:",
    ],
)
def test_a_compatible_or_unknowable_change_raises_nothing(drift, now):
    before = {"api.py": TOTAL, "other.py": TOTAL, "app.py": "from api import total\ntotal(1)"}
    assert drift(before, {"api.py": now}) == []


@pytest.mark.parametrize(
    ("now", "reason"),
    [
        ("def total(items, tax, rate): ...", "This call of `total` lacks `rate`."),
        (
            "def total(*, items, tax): ...",
            "This call of `total` passes 1 argument by position, but it now takes none.",
        ),
        ("def total(items): ...", "This call of `total` passes `tax` by name, which it no longer takes."),
        (
            "def total(items, tax, /): ...",
            "This call of `total` passes `tax` by name, which it no longer takes.",
        ),
        ("@cache\ndef total(tax, items): ...", "This call of `total` now passes `tax` twice."),
        ("def price(items, tax): ...", "`total` is gone, probably renamed to `price`."),
        ("def unrelated(): ...", "`total` is gone from api.py."),
        (None, "`total` is gone with api.py."),
    ],
)
def test_the_reason_says_what_no_longer_fits(misfits_after, now, reason):
    before = {"api.py": TAXED, "app.py": "import api\napi.total(1, tax=2)"}
    assert [found.reason for _, found in misfits_after(before, {"api.py": now})] == [reason]


@pytest.mark.parametrize(
    ("text", "is_flagged"),
    [
        ("cart = Cart()\ncart.add(1)", True),
        ("Cart().add(1)", True),
        ("Cart.add(cart, 1)", True),
        ("def f(cart: 'Cart | None'): cart.add(1)", True),
        ("class Big(Cart):\n    def add(self, item): super().add(item)", True),
        ("class A:\n    def __init__(self, c: Cart): self.c = c\n    def f(self): self.c.add(1)", True),
        ("Cart.add(cart, 1, 2)", False),
        ("def f(cart): cart.add(1)", False),
        ("def f(carts: list[Cart], *more: Cart): carts.add(1); more.add(1)", False),
        ("cart = Cart()\ncart = set()\ncart.add(1)", False),
        ("def f(cart: Cart):\n    if isinstance(cart, Big): cart.add(1)", False),
    ],
)
def test_a_method_is_flagged_only_where_its_class_is_certain(drift, text, is_flagged):
    text = f"from api import Cart\n{text}"
    found = drift({"api.py": CART, "app.py": text}, {"api.py": COUNTED})
    assert found == [("app.py", last_line(text))] * is_flagged


def test_uses_in_the_same_file_are_found(drift):
    text = f"{CART}    def fill(self): self.add(1)\n{TOTAL}total(1)\n"
    now = text.replace("item)", "item, count)").replace("def total", "def price")
    assert drift({"api.py": text}, {"api.py": now}) == [("api.py", 3), ("api.py", 5)]


def test_a_member_may_live_on_in_a_base_class_or_as_an_attribute(drift):
    before = {"api.py": CART, "app.py": "from api import Cart\nCart().add(1)"}
    assert drift(before, {"api.py": "class Cart: ..."}) == [("app.py", 1)]
    assert drift(before, {"api.py": "class Cart(Base): ..."}) == []
    assert drift(before, {"api.py": "class Cart:\n    def __init__(self): self.add = f"}) == []


def test_a_constructor_is_its_init_or_its_fields(drift):
    app = {"app.py": "from api import Cart\nCart()"}
    assert drift(app | {"api.py": CART}, {"api.py": CART.replace("(self)", "(self, id)")}) == [("app.py", 1)]
    record = "@dataclass\nclass Cart:\n    size: int = 0\n"
    assert drift(app | {"api.py": record}, {"api.py": record.replace(" = 0", "")}) == [("app.py", 1)]
    assert drift(app | {"api.py": record}, {"api.py": record + "    kinds: ClassVar[int]"}) == []


def test_a_rename_or_a_move_is_followed_through_a_package(drift):
    before = {"shop/__init__.py": "from .api import total", "shop/api.py": TOTAL}
    before["app.py"] = "from shop import total\ntotal(1)"
    renamed = {path: before[path].replace("total", "price") for path in ("shop/__init__.py", "shop/api.py")}
    assert drift(before, renamed) == [("app.py", 0), ("app.py", 1)]
    moved = {"shop/api.py": "from .sums import total"}
    assert drift(before, moved | {"shop/sums.py": TOTAL}) == []
    assert drift(before, moved | {"shop/sums.py": TAXED}) == [("app.py", 1)]
    assert drift(before, {"shop/api.py": None, "shop/api/__init__.py": TOTAL}) == []
    assert drift(before, {"shop/api.py": "from . import total"}) == []


def test_a_signature_is_one_line_without_comments_or_values():
    text = b"KEY: str = 7\nclass A(B):\n  async def f(\n    self,  # why\n    n: int = 1,\n  ) -> int: ..."
    signatures = [one.signature for one in outline_of("a.py", text).definitions]
    assert signatures == ["KEY: str", "class A(B)", "async def f(self, n: int = 1) -> int"]


def test_a_syntax_error_is_found_after_earlier_edits_of_the_file():
    texts = [CART, COUNTED, "# é\n" + COUNTED + TOTAL, CART + "def f(:\n" + TOTAL, CART, ""]
    end = "#" * 100_000  # Too long for Python's own parser to be asked.
    assert [error_line("edited.py", (text + end).encode()) for text in texts] == [
        None,
        None,
        None,
        3,
        None,
        None,
    ]


def test_a_member_of_an_enum_and_a_method_of_a_generic_class_are_flagged(drift):
    api = "class State(Enum):\n    %s = 1\nclass Box(Generic[T]):\n    def put(self, %s): ...\n"
    use = "import api\napi.State.OPEN\ndef f(box: api.Box[int]): box.put()\n"
    files = {"api.py": api % ("OPEN", ""), "use.py": use}
    assert drift(files, {"api.py": api % ("PAID", "a")}) == [("use.py", 1), ("use.py", 2)]
