import pytest

from parallel_sidecar.symbols.reading import error_line, outline_of

REJECTED_BY_THE_GRAMMAR = {
    "a.ts": [
        'export type * from "./a"',
        'export { a } from "./a" with { type: "json" }',
        'import defer * as a from "a"',
        "interface A<in T, out U> {}",
        "abstract class A { abstract override a: B }",
        "class A { static accessor x = 1 }",
        'const a = await original<typeof import("./a")>()',
        'let a: import("./a").B<string>',
        "const a = styled.div<{ a: 1 }>`x`",
        "interface A {\n  <T>(a: T): T\n  // Or:\n  <T>(b: T): T\n}",
        "interface A {\n  a: string\n  in: string\n}",
        "type A = [symbol: string, keyof readonly B[]]",
        "for (using a of b) {}",
        'const a = "\0"',
    ],
    "a.tsx": ['const a = <a href="?a=1&b=2">Q&A</a>', "const a = (\n  // The title\n  <A>Q&A</A>\n)"],
    "a.js": ['const a = <p class="a" />', "export { a as class }", "// @flow\nlet a: number"],
    "a.py": ["def f[T = int, U = str](): ...", "def f():\n    a = (b +\n  c)\n    return a"],
    "a.go": ["package a\ntype A struct{}", "package a\nvar a = new(f(x))\n"],
    "a.rs": [
        'unsafe extern "C" { pub safe fn f(); }',
        "fn f() { let A { #[cfg(x)] a, .. } = b; }",
        "fn f() { try!(a!(~ b $ c)); }",
        "fn f(a: Box<dyn 'static + A>) where (): A { for<'a> |a: &'a u8| 1; }",
        "struct A<T> where T: B;",
    ],
    "A.java": [
        "import module java.base; class A { A(B @C ... d) { f(); super(); } }",
        "class A { { switch (a) { case B.C(var c) -> {} case D _, E _ -> {} case final F f -> {} } } }",
    ],
}


@pytest.mark.parametrize("path", REJECTED_BY_THE_GRAMMAR)
def test_valid_code_that_a_grammar_rejects_is_no_syntax_error(path):
    assert [
        text for text in REJECTED_BY_THE_GRAMMAR[path] if error_line(path, text.encode()) is not None
    ] == []


def test_such_a_file_is_outlined_as_it_was_written_and_its_real_error_is_found():
    text = b"const a = <p>Q&A</p>\nfunction f(a: A & B) {}\n"
    outline = outline_of("a.tsx", text)
    assert (outline.error_line, outline.definitions[1].signature) == (None, "function f(a: A & B)")
    assert error_line("a.tsx", text + b"f(1;\n") == 2


@pytest.mark.parametrize("text", ["def f():\nreturn 1\n", "a = 1\n  b = 2\n"])
def test_wrong_indentation_is_a_syntax_error(text):
    assert error_line("a.py", text.encode()) == 1


def test_a_file_that_is_parsed_in_pieces_keeps_its_characters():
    outline = outline_of("a.py", "".join(f"größe_{'ä' * 99}{n} = 1\n" for n in range(300)).encode())
    assert (outline.error_line, len(outline.definitions)) == (None, 300)


@pytest.mark.parametrize(
    "text", ["a = " + "lambda: " * 2000 + "b", "a = b" + ".c" * 5000], ids=["scopes", "dots"]
)
def test_very_deep_python_is_outlined(text):
    assert [one.name for one in outline_of("a.py", text.encode()).definitions] == ["a"]
