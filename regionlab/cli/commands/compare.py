from regionlab.cli import options
from regionlab.cli.console import show, show_json, working


def command(
    model: options.ModelName,
    as_json: options.Json = False,
    bits: options.Bits = False,
    full: options.Full = False,
) -> None:
    """Show what adaptivity buys.

    For each hypothesis: the max-min exponent of the adaptive test, of a sequential test with one
    policy for all hypotheses, and of the best test of fixed length. `plot --non-adaptive` draws it.
    """
    from regionlab.analysis.adaptivity.comparison import compare_adaptivity
    from regionlab.analysis.adaptivity.report import comparison_report
    from regionlab.model.file import load

    loaded = load(model)
    with working("Comparing"):
        comparison = compare_adaptivity(loaded, unit="bits" if bits else "nats")
    if as_json:
        show_json(comparison.to_json())
    else:
        show(*comparison_report(comparison, full=full))
