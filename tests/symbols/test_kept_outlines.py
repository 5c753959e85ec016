import tracemalloc

from parallel_sidecar.symbols.reading import outline_of


def version(number):
    return "".join(f"value_{row} = {number}\n" for row in range(50)).encode()


def test_a_file_that_is_edited_again_and_again_takes_no_more_memory():
    def held_after(numbers):
        for number in numbers:
            outline_of("busy.py", version(number))
        return tracemalloc.get_traced_memory()[0]

    quiet = outline_of("quiet.py", version(-1))
    tracemalloc.start()
    try:
        early, late = held_after(range(10)), held_after(range(10, 60))
    finally:
        tracemalloc.stop()
    assert late < early * 2
    assert outline_of("quiet.py", version(-1)) is quiet
