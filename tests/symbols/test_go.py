import pytest

TOTAL = "package cart\nfunc Total(a, b int) {}"
CHANGED = "package cart\nfunc Total(a, b, c int) {}"
FILES = {"go.mod": "module example.com/shop\n", "cart/cart.go": TOTAL, "other/cart/cart.go": TOTAL}


def main(body, imported='"example.com/shop/cart"'):
    return {"main.go": f"package main\nimport {imported}\nfunc main() {{ {body} }}\n"}


@pytest.mark.parametrize("after", [CHANGED, "package cart\nfunc Sum(a, b int) {}", "package cart\n"])
def test_a_changed_signature_a_rename_and_a_removal_are_flagged(drift, after):
    files = FILES | main("cart := cart.Total(1, 2)") | {"cart/b.go": "package cart\nvar x = Total(1, 2)\n"}
    assert drift(files, {"cart/cart.go": after}) == [("cart/b.go", 1), ("main.go", 2)]


@pytest.mark.parametrize(("name", "call"), [("c", "c.Total(1, 2)"), (".", "Total(1, 2)")])
def test_aliases_and_dot_imports_are_followed(drift, name, call):
    files = FILES | main(call, f'{name} "example.com/shop/cart"')
    assert drift(files, {"cart/cart.go": CHANGED}) == [("main.go", 2)]


@pytest.mark.parametrize(
    "after",
    [
        {"cart/cart.go": "package cart\nfunc Total(a int, more ...int) {}"},
        {"cart/cart.go": "package cart\nvar Total = other.Total\n"},
        {"cart/cart.go": "package cart\n", "cart/moved.go": TOTAL},
        {"cart/cart.go": "//go:build linux\n" + CHANGED, "cart/rest.go": "//go:build !linux\n" + TOTAL},
    ],
)
def test_compatible_changes_raise_nothing(drift, after):
    assert drift(FILES | main("cart.Total(1, 2)"), after) == []


@pytest.mark.parametrize(
    "use",
    [
        main("cart.Total(1, 2)", '"example.com/shop/other/cart"'),
        main("cart.Total(1, 2)", '"example.org/cart"'),
        main("cart := mine(); cart.Total(1, 2)"),
        main("for _, cart := range all { cart.Total(1, 2) }"),
        main('/* cart.Total(1, 2) */ print("cart.Total(1, 2)")'),
        {"cart/b.go": "package cart\nfunc f(Total func(int, int)) { Total(1, 2) }"},
        {"cart/b.go": "package cart\nfunc f() { switch Total := g(); Total := Total(1, 2).(type) {} }"},
    ],
)
def test_namesakes_locals_comments_and_strings_raise_nothing(drift, use):
    assert drift(FILES | use, {"cart/cart.go": CHANGED}) == []


@pytest.mark.parametrize("call", ["cart.Total(pair())", "cart.Total(all...)"])
def test_arguments_that_may_be_several_are_not_counted(drift, call):
    files = FILES | main(call) | {"cart/cart.go": "package cart\nfunc Total(a int) {}"}
    assert drift(files, {"cart/cart.go": TOTAL}) == []


def test_methods_are_flagged_only_where_the_receiver_is_certain(drift):
    files = FILES | main("a := &cart.Cart{}; a.Add()\nvar b cart.Cart; b.Add()\nc := find(); c.Add()")
    files["cart/cart.go"] = "package cart\ntype Cart struct{}\nfunc (c *Cart) Add() {}"
    assert drift(files, {"cart/cart.go": "package cart\ntype Cart struct{}\n"}) == [
        ("main.go", 2),
        ("main.go", 3),
    ]
    assert drift(files, {"cart/cart.go": "package cart\ntype Cart struct{ Base }\n"}) == []


@pytest.mark.parametrize(("result", "lines"), [("(*Cart, error)", [2, 5]), ("(Adder, error)", [5])])
def test_a_receiver_is_known_by_its_constructors_result_or_its_field(drift, result, lines):
    cart = f"package cart\ntype Cart struct{{}}\nfunc NewCart() {result} {{}}\nfunc (c *Cart) Add(%s) {{}}"
    files = FILES | main("c, err := cart.NewCart(); c.Add()") | {"cart/cart.go": cart % ""}
    files["main.go"] += "type S struct { c *cart.Cart; d Other }\nfunc (s S) f() { s.d.Add()\ns.c.Add() }\n"
    assert drift(files, {"cart/cart.go": cart % "n int"}) == [("main.go", n) for n in lines]
