import gc

from parallel_sidecar.symbols.outline import Definition
from parallel_sidecar.symbols.reading import outline_of


def test_outlines_of_many_dense_files_are_not_all_kept():
    def alive():
        return sum(isinstance(one, Definition) for one in gc.get_objects())

    before = alive()
    for number in range(40):
        content = "".join(f"name_{number}_{line} = 0\n" for line in range(1000)).encode()
        last = outline_of(f"dense_{number}.py", content)
    assert alive() - before <= 20_000
    assert outline_of("dense_39.py", content) is last
