"""The scale conversions that a sweep gives only directed inputs, on every float."""

import pytest
from driver import ALL_FLOATS, BUILD, read_report


@pytest.mark.parametrize(
    ("cast", "direction"),
    [("cuda/f32-e8m0fnu-rz-nosat", "toward-zero"), ("cutlass/f32-ue4m3", "nearest-even")],
)
def test_every_float_gives_the_right_scale(castcheck, cast, direction):
    castcheck.env["CASTCHECK_PATH"] = str(BUILD)
    (result,) = read_report(castcheck.run("check", cast, "--full", "--json", "-").stdout)["results"]
    assert (result["verdict"], result["round"]) == ("pass", direction)
    assert result["inputs"] == ALL_FLOATS
