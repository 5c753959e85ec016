import pytest

from parallel_sidecar.symbols.reading import outline_of

TOTAL = "export function total(items: number[]) {}"
CHANGED = "export function total(items: number[], rate: number) {}"
CALL = "import { total } from './cart';\ntotal([]);"


@pytest.mark.parametrize(
    ("after", "lines"),
    [
        (CHANGED, [1]),
        ("export function total() {}", [1]),
        ("export const total = (a: number, b: number) => 1", [1]),
        ("export function sum(items: number[]) {}", [0, 1]),
        ("", [0, 1]),
        (None, [0, 1]),
        ("export function total(items: number[], rate?: number, tax = 1, ...more: number[]) {}", []),
        ("export function total(this: Window, items: number[], done: void) {}", []),
        ("export function total(a: 1): 1;\nexport function total(a: 1, b: 1): 1;\n" + CHANGED, []),
        ("function sum(a: 1) {}\nexport { sum as total }", []),
        ("export const total = memoize((a, b) => 1)", []),
        ("export * from 'package'", []),
        ("export { total } from 'package'", []),
    ],
)
def test_a_change_is_flagged_only_if_the_call_no_longer_fits(drift, after, lines):
    assert drift({"cart.ts": TOTAL, "use.ts": CALL}, {"cart.ts": after}) == [("use.ts", n) for n in lines]


@pytest.mark.parametrize(
    "use",
    [
        "import { total as sum } from './lib/cart.js';\nsum([])",
        "import * as cart from './lib/cart';\ncart.total([])",
        "import { total } from './lib';\ntotal([])",
        "import { total } from './lib/named';\ntotal([])",
        "import { total } from '@/cart';\ntotal([])",
        "const { total } = require('./lib/cart');\ntotal([])",
        "async function f() { const cart = await import('./lib/cart');\ncart.total([]) }",
    ],
)
def test_imports_are_followed(drift, use):
    files = {
        "lib/cart.ts": TOTAL,
        "lib/index.ts": "export * from './cart'; export * from './index'",
        "lib/named.ts": "export { total } from './cart'",
        "tsconfig.json": '{ // aliases\n"compilerOptions": {"paths": {"@/*": ["./lib/*"],}}}',
        "use.tsx": use,
    }
    assert drift(files, {"lib/cart.ts": CHANGED}) == [("use.tsx", 1)]


@pytest.mark.parametrize(
    "use",
    [
        "import { total } from './other'; total([])",
        "import { total } from 'cart'; total([])",
        "const cart = require('./cart'); cart.total = mine; cart.total([])",
        "import { total } from './cart'; // total([])\n'total([])'; `total([])`",
        "import { total } from './cart'; total(...all); order.total([])",
        "import { total } from './cart'; function f({ a: [total] }) { total([]) }",
        "import { total } from './cart'; function f() { total([]); { var total = g } }",
        "import { total } from './cart'; for (const total of all) total([]); total => total([])",
    ],
)
@pytest.mark.parametrize("path", ["use.ts", "use.js"])
def test_namesakes_locals_comments_and_strings_raise_nothing(drift, use, path):
    assert drift({"cart.ts": TOTAL, "other.ts": TOTAL, path: use}, {"cart.ts": CHANGED}) == []


@pytest.mark.parametrize(
    ("after", "lines"),
    [
        ("function total(items, tax) { return items.length * tax.rate }", [1]),
        ("function total(items, { rate }) {}", [1]),
        ("function total() {}", []),
        ("function total(items, tax) { return tax ? tax.rate : 0 }", []),
        ("function total(items, tax) { if (items.length) return 0; return tax.rate }", []),
        ("function total(items, tax) { return tax?.rate }", []),
        ("function total() { return arguments[0] }", []),
    ],
)
def test_plain_javascript_lacks_an_argument_only_if_it_is_surely_needed(drift, after, lines):
    exported = "\nmodule.exports = { sum: total }"
    files = {
        "cart.js": "function total(items) {}" + exported,
        "use.js": "const c = require('./cart');\nc.sum([])",
    }
    assert drift(files, {"cart.js": after + exported}) == [("use.js", n) for n in lines]


def test_plain_javascript_flags_parameters_that_were_gathered_in_an_object(drift):
    files = {"cart.js": "export function total(a, b) {}", "use.js": CALL.replace("[]", "1, 2")}
    assert drift(files, {"cart.js": "export function total({ a, b }) {}"}) == [("use.js", 1)]


@pytest.mark.parametrize("after", ["export function sum() {}", ""])
def test_a_rename_or_removal_is_flagged_in_plain_javascript(drift, after):
    files = {"cart.js": "export function total(items) {}", "use.mjs": CALL}
    assert drift(files, {"cart.js": after}) == [("use.mjs", 0), ("use.mjs", 1)]


def test_methods_are_flagged_only_where_the_receiver_is_certain(drift):
    cart = "export default class Cart { constructor(%s) {} add(%s) {} }"
    use = """import Basket from './cart';
        const cart = new Basket();
        cart.add();
        function f(typed: Basket, unknown) { typed.add();
          unknown.add() }"""
    files = {"cart.ts": cart % ("", ""), "use.ts": use}
    assert drift(files, {"cart.ts": cart % ("a: 1", "a: 1")}) == [("use.ts", n) for n in (1, 2, 3)]
    assert drift(files, {"cart.ts": "export default class Cart { @inject add(a: 1) {} }"}) == []
    assert drift(files, {"cart.ts": "export default class Cart extends Base {}"}) == []


def test_deep_nesting_does_not_overflow():
    text = "const " + "[" * 3000 + "a" + "]" * 3000 + " = " + "f(() => " * 3000 + "1" + ")" * 3000
    assert [one.name for one in outline_of("a.js", text.encode()).definitions] == ["a"]


@pytest.mark.parametrize(
    ("use", "lines"),
    [
        ("class A { constructor(private c: Cart) {} f() { this.c.add() } }", [1]),
        ("class A { c?: Cart; f() { this.c?.add() } }", [1]),
        ("class A extends Cart { constructor() { super() } }", [1]),
        ("let c: Cart; async () => await c.add<number>()", [1]),
        ("pay(State.Open)", [1]),
        ("pay(State.Paid)", []),
        ("class A { constructor(c: Cart) {} f() { this.c.add() } }", []),
        ("(c: Cart) => c instanceof Special && c.add()", []),
        ("// @ts-expect-error\nnew Cart()", []),
    ],
)
def test_fields_base_classes_and_enums_are_followed_unless_the_code_doubts_them(drift, use, lines):
    cart = "export class Cart { constructor(%s) {} add(%s) {} }\nexport enum State { %s }"
    files = {
        "cart.ts": cart % ("", "", "Open, Paid"),
        "use.ts": "import { Cart, State } from './cart'\n" + use,
    }
    assert drift(files, {"cart.ts": cart % ("a: 1", "a: 1", "Paid = 1")}) == [("use.ts", n) for n in lines]


@pytest.mark.parametrize(("head", "lines"), [("", []), ("export const a = 1;", [0])])
def test_a_plain_script_may_get_a_name_from_another(drift, head, lines):
    files = {"a.js": head + "total(); function total() {}"}
    assert drift(files, {"a.js": head + "total()"}) == [("a.js", n) for n in lines]
