import pytest

CART, USE = "src/main/java/shop/Cart.java", "src/test/java/pay/Pay.java"
TOTAL, CHANGED = "static int total(int a) {}", "static int total(int a, int b) {}"


def cart(members, heading=""):
    return {CART: f"package shop; public class Cart {heading} {{ {members} }}"}


def pay(body, imports="import shop.Cart;"):
    return {USE: f"package pay; {imports}\nclass Pay {{ void f() {{ {body} }} }}"}


@pytest.mark.parametrize("after", [CHANGED, "static int sum(int a) {}", ""])
def test_a_changed_signature_a_rename_and_a_removal_are_flagged(drift, after):
    assert drift(cart(TOTAL) | pay("Cart.total(1);"), cart(after)) == [(USE, 1)]


@pytest.mark.parametrize(
    "use",
    [
        pay("shop.Cart.total(1);", ""),
        pay("Cart.total(1);", "import java.util.*; import shop.*;"),
        pay("total(1);", "import static shop.Cart.total;"),
        pay("total(1);", "import static shop.Cart.*;"),
        pay("Cart c = find(); c.total(1);"),
        pay("var c = new Cart(); c.total(1);"),
        {"src/test/java/shop/CartTest.java": "package shop;\nclass CartTest { Cart c; int x = c.total(1); }"},
    ],
)
def test_imports_packages_and_declared_types_are_followed(drift, use):
    assert drift(cart(TOTAL) | use, cart(CHANGED)) == [(*use, 1)]


@pytest.mark.parametrize(
    "after",
    [
        cart(CHANGED + TOTAL),
        cart("static int total(int a, int... more) {}"),
        cart("", "extends Base"),
        cart(CHANGED, "extends Outside"),
    ],
)
def test_compatible_changes_raise_nothing(drift, after):
    assert drift(cart(TOTAL) | pay("Cart.total(1);"), after) == []


@pytest.mark.parametrize(("inherited", "expected"), [(TOTAL, []), (CHANGED, [(USE, 1)])])
def test_an_inherited_overload_may_take_the_call(drift, inherited, expected):
    base = {"src/main/java/shop/Base.java": f"package shop; class Base {{ {inherited} }}"}
    assert drift(base | cart(TOTAL) | pay("Cart.total(1);"), cart(CHANGED, "extends Base")) == expected


@pytest.mark.parametrize(
    "use",
    [
        pay("Cart.total(1);", "import other.Cart; import shop.*;"),
        pay("Other Cart = find(); Cart.total(1);"),
        pay("class Cart { } Cart.total(1);"),
        pay("var c = find(); c.total(1); find().total(1);"),
        pay("new Base() { int x = total(1); };", "import static shop.Cart.*;"),
        pay('/* Cart.total(1) */ String s = "Cart.total(1)";'),
    ],
)
def test_namesakes_locals_comments_and_strings_raise_nothing(drift, use):
    assert drift(cart(TOTAL) | use, cart(CHANGED)) == []


def test_a_call_must_fit_one_of_the_constructors(drift):
    files = cart("") | pay("new Cart();")
    assert drift(files, cart("Cart(int a) {}")) == [(USE, 1)]
    assert drift(files, cart("Cart(int a) {} Cart() {}")) == []
    assert drift(files, {CART: None}) == [(USE, 0), (USE, 1)]


def test_a_call_of_the_superclasss_constructor_is_flagged(drift):
    files = {"A.java": "class A { A(int a) {} }", "B.java": "class B extends A { B() { super(1); } }"}
    assert drift(files, {"A.java": "class A { A() {} }"}) == [("B.java", 0)]
