import matplotlib
import pytest

from tests.reference import model_path


@pytest.fixture
def plot(cli, tmp_path):
    """The figure as SVG, with its words kept as text."""

    def run(*arguments):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            outcome = cli("plot", *arguments, "-o", tmp_path / "figure.svg")
        assert outcome.status == 0, outcome.err
        return (tmp_path / "figure.svg").read_text()

    return run


def test_every_format_is_written(cli, tmp_path):
    starts = {"a.png": b"\x89PNG", "a.PDF": b"%PDF", "a.svg": b"<?xml"}
    flags = [word for name in starts for word in ("-o", tmp_path / name)]
    assert cli("plot", "chernoff", "--declared", "viral", *flags).status == 0
    for name, start in starts.items():
        assert (tmp_path / name).read_bytes().startswith(start)
    assert b"/Type3" not in (tmp_path / "a.PDF").read_bytes()


def test_an_exported_region_is_overlaid_on_a_model(cli, plot, tmp_path):
    cli("export", "pipeline", "-o", tmp_path / "stored.json")
    figure = plot("pipeline", tmp_path / "stored.json", "--bits", "--declared", "ok")
    assert all(text in figure for text in (">stored<", ">pipeline<", "(bits)"))


def test_chosen_axes_and_slice(plot):
    figure = plot("raters", "--declared", "wren", "--axes", "finch, robin", "--slice", "thrush=1/4")
    assert "when finch is true" in figure
    assert "0.25 against thrush" in figure


def test_a_slice_of_a_region_too_large_to_list_is_traced_alone(plot):
    view = "--declared", "H3", "--axes", "H0,H9", "--slice", "max-min"
    assert "Slice: other exponents" in plot(model_path("wide/network-16"), *view)


def test_the_solid_against_a_budget(plot):
    figure = plot("pipeline", "--vary", "budgets.energy.rate", "--declared", "jam")
    assert "Stops growing at a rate of 2.94." in figure


def test_a_bare_figure_prints_its_caption(cli, tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        outcome = cli("plot", "chernoff", "--bare", "-o", tmp_path / "a.svg")
    assert "Declare viral. Max-min 0.258 nats." in " ".join(outcome.out.split())
    assert "Declare" not in (tmp_path / "a.svg").read_text()


def test_one_state_and_the_outlines_of_all(plot):
    assert "Declare leak, in state drip" in plot("severities", "--state", "drip")
    assert "in state burst" in plot("severities", "--each-state")


def test_a_state_of_another_hypothesis_than_the_declared_one_is_refused(cli, tmp_path):
    for command in (["region"], ["plot", "-o", tmp_path / "a.svg"]):
        outcome = cli(*command, "severities", "--state", "drip", "--declared", "jam")
        assert outcome.status == 2 and "'drip' is a state of 'leak'" in outcome.err


def test_by_truth(plot):
    assert "Error under each true hypothesis" in plot("chernoff", "--by-truth")


def test_the_non_adaptive_slice_is_stated(plot):
    figure = plot("chernoff", "--non-adaptive")
    assert ">non-adaptive<" in figure
    assert "sliced where" in figure


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chernoff", "-o", "a.jpg"], ".png, .pdf, .svg"),
        (["chernoff", "-o", "missing/a.png"], "does not exist"),
        (["chernoff", "pipeline", "-o", "a.png"], "same hypotheses"),
        (["chernoff", "--axes", "virl,healthy", "-o", "a.png"], "Did you mean 'viral'"),
        (["pipeline", "--vary", "energy", "-o", "a.png"], "budgets.NAME.rate"),
        (["pipeline", "--vary", "budgets.enrgy.rate", "-o", "a.png"], "Did you mean 'energy'"),
        (["chernoff", "--notation", "papr", "-o", "a.png"], "Did you mean 'paper'"),
        (["chernoff", "--slice", "high", "-o", "a.png"], "--slice"),
        (["chernoff", "--label", "a", "--label", "b", "-o", "a.png"], "--label"),
    ],
)
def test_bad_input_writes_nothing(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli("plot", *arguments)
    assert outcome.status == 2
    assert message in outcome.err
    assert not list(tmp_path.iterdir())
