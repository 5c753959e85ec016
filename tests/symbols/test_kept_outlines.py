from parallel_sidecar.symbols.reading import outline_of


def version(number):
    return "".join(f"value_{row} = {number}\n" for row in range(50)).encode()


def test_a_file_that_is_edited_again_and_again_keeps_only_its_last_outlines():
    quiet = outline_of("quiet.py", version(-1))
    outlines = [outline_of("busy.py", version(number)) for number in range(20)]
    assert outline_of("busy.py", version(19)) is outlines[19]
    assert outline_of("busy.py", version(10)) is not outlines[10]
    assert outline_of("quiet.py", version(-1)) is quiet
