import pytest

TOTAL = "pub fn total(a: u8) {}"
CHANGED = "pub fn total(a: u8, b: u8) {}"
FILES = {
    "Cargo.toml": '[package]\nname = "my-shop"\n',
    "src/lib.rs": "pub mod cart; mod other; mod pay; mod prelude; pub use cart::total;",
    "src/cart.rs": TOTAL,
    "src/other/mod.rs": TOTAL,
    "src/prelude.rs": "pub use crate::cart::*;",
}


@pytest.mark.parametrize("after", [CHANGED, "pub fn sum(a: u8) {}", "", None])
def test_a_changed_signature_a_rename_and_a_removal_are_flagged(drift, after):
    files = FILES | {"src/pay.rs": "fn f() { crate::cart::total(1); }"}
    assert ("src/pay.rs", 0) in drift(files, {"src/cart.rs": after})


@pytest.mark.parametrize(
    ("path", "use"),
    [
        ("src/pay.rs", "use crate::{cart::{self, total as sum}};\nfn f() { sum(1); }"),
        ("src/pay.rs", "use crate::{cart::{self}};\nfn f() { cart::total(1); }"),
        ("src/pay.rs", "use super::total;\nfn f() { let total = total(1); }"),
        ("src/pay.rs", "use crate::prelude::*;\nfn f() { total::<u8>(1); }"),
        ("src/pay.rs", "fn f() { use crate::cart::total;\ntotal(1); }"),
        ("src/pay.rs", "use crate::cart::total; mod tests { use super::*;\nfn f() { total(1); } }"),
        ("tests/pay.rs", "use my_shop::cart;\nfn f() { cart::total(1); }"),
    ],
)
def test_paths_are_followed(drift, path, use):
    assert drift(FILES | {path: use}, {"src/cart.rs": CHANGED}) == [(path, 1)]


@pytest.mark.parametrize(
    "after",
    [
        "pub fn total(other: u16) -> u8 { 1 }",
        f"#[cfg(unix)] {CHANGED}\n#[cfg(not(unix))] {TOTAL}",
        f"#[injects] {CHANGED}",
        "make_total!();",
        "pub use crate::other::total;",
        "pub use outside::*;",
    ],
)
def test_compatible_changes_raise_nothing(drift, after):
    assert drift(FILES | {"src/pay.rs": "fn f() { crate::cart::total(1); }"}, {"src/cart.rs": after}) == []


@pytest.mark.parametrize(
    "body",
    [
        "crate::other::total(1); outside::cart::total(1); order.total(1);",
        "let total = |a| a; total(1);",
        "if let Some(total) = found { total(1); }",
        "fn total(a: u8) {} total(1);",
        "use outside::*; total(1);",
        '/* total(1) */ let s = "total(1)"; quote!(total(1));',
    ],
)
def test_namesakes_locals_comments_and_strings_raise_nothing(drift, body):
    files = FILES | {"src/pay.rs": f"use crate::cart::total; fn f() {{ {body} }}"}
    assert drift(files, {"src/cart.rs": CHANGED}) == []


def test_associated_functions_and_methods_of_certain_receivers_are_flagged(drift):
    members = "impl Cart { pub fn new(%s) {} pub fn add(&self, %s) {} }"
    use = "use crate::cart::Cart; fn f(c: &Cart) {\nCart::new();\nc.add();\nCart::add(c);\nfind().add(); }"
    files = FILES | {"src/cart.rs": "pub struct Cart;" + members % ("", ""), "src/pay.rs": use}
    changed = {"src/cart.rs": "pub struct Cart;" + members % ("a: u8", "a: u8")}
    assert drift(files, changed) == [("src/pay.rs", 1), ("src/pay.rs", 2)]
    moved = {"src/cart.rs": "pub struct Cart;", "src/more.rs": "use crate::cart::Cart;" + members % ("", "")}
    assert drift(files, moved) == []


def test_a_receiver_is_known_by_new_or_by_its_field(drift):
    cart = "pub struct Cart; impl Cart { pub fn add(&self, %s) {} }"
    use = """use crate::cart::Cart; struct S { c: Cart, d: Other } impl S { fn f(&self) {
        let c = Cart::new(); c.add();
        self.c.add();
        self.d.add(); let e = Cart::other(); e.add(); } }"""
    files = FILES | {"src/cart.rs": cart % "", "src/pay.rs": use}
    assert drift(files, {"src/cart.rs": cart % "a: u8"}) == [("src/pay.rs", 1), ("src/pay.rs", 2)]
