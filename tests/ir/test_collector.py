import gc

import pytest

from qnlpc import Compiler
from qnlpc.ir.errors import InputError


@pytest.mark.parametrize("running", [True, False])
def test_the_collector_is_left_as_it_was_found(running):
    (gc.enable if running else gc.disable)()
    try:
        Compiler().qasm("Owls hunt mice.")
        assert gc.isenabled() == running
        with pytest.raises(InputError):
            Compiler().parse([3])
        assert gc.isenabled() == running
    finally:
        gc.enable()
