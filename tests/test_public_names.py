"""What help(), editors and type checkers see."""

import inspect

import pytest
from gnuradio import gnsslab

from support.commands import python

NAMES = [name for name in gnsslab.__all__ if name not in ("__version__", "run_flowgraph")]


@pytest.fixture(params=[name for name in NAMES if not name.endswith("Error")])
def public(request):
    if request.param == "live_view":
        pytest.importorskip("PyQt5")
    return getattr(gnsslab, request.param)


def test_every_parameter_is_named_typed_and_described(public):
    parameters = inspect.signature(public).parameters.values()
    text = inspect.getdoc(public) + (inspect.getdoc(public.__init__) or "")
    assert parameters
    assert [one.name for one in parameters if one.kind is one.VAR_KEYWORD] == []
    assert [one.name for one in parameters if one.annotation is one.empty] == []
    assert [one.name for one in parameters if one.name not in text] == []


def test_a_misspelt_keyword_gets_a_suggestion(public):
    parameters = list(inspect.signature(public).parameters.values())
    needed = {one.name: "x" for one in parameters if one.default is one.empty}
    name = parameters[-1].name
    with pytest.raises(gnsslab.InputError, match=f"the nearest is '{name}'"):
        public(**needed, **{name + name[-1]: 1})


@pytest.mark.slow
def test_mypy_finds_a_misspelt_keyword_in_a_script(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "script.py").write_text(
        "from gnuradio import gnsslab\n"
        "gnsslab.b1_source(samp_rate='5M', signals=['B1I'])\n"
        "gnsslab.b1_source(sample_rate=5e6)\n"
        "gnsslab.B1Simulator().truth()[0]['dopler_hz']\n"
    )
    printed = python("-m", "mypy", "script.py", cwd=tmp_path).stdout
    errors = [line for line in printed.splitlines() if ": error:" in line]
    assert len(errors) == 2, printed
    assert errors[0].startswith('script.py:3: error: Unexpected keyword argument "sample_rate"')
    assert errors[1].startswith('script.py:4: error: TypedDict "TruthRow" has no key "dopler_hz"')
