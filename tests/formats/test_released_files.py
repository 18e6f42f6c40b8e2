"""Regions and certificates, as the release that starts each file's name wrote them."""

import json
from pathlib import Path

import numpy as np
import pytest

import regionlab as rl

STORED = Path(__file__).parent / "stored"


def samples(kind):
    return pytest.mark.parametrize(
        "path", sorted(STORED.glob(f"0.*-{kind}*")), ids=lambda p: p.stem
    )


@samples("region")
def test_a_region_opens_whole_verifies_and_is_written_in_the_current_version(path, tmp_path):
    document, region = json.loads(path.read_text("utf-8")), rl.load_region(path)
    [again] = rl.export(region, tmp_path / "again.json")
    written = json.loads(again.read_text("utf-8"))
    assert written["format"] == "regionlab.region/2"
    for old, new in zip(document.get("regions", [document]), written["regions"], strict=True):
        for key in old.keys() & {"pareto_vertices", "policies", "facets", "orbits", "held"}:
            assert new[key] == old[key]
    assert rl.verify(region).proof.certificate["format"] == "regionlab.certificate/2"


@samples("non-adaptive")
def test_non_adaptive_slices_open_as_such(path):
    true = rl.non_adaptive_slices(rl.load("chernoff"), share=0.9).region
    for name, part in rl.load_region(path).items():
        assert part.common_floor == pytest.approx(true[name].common_floor)
        np.testing.assert_allclose(part.extent, true[name].extent, rtol=1e-6)


@samples("certificate")
def test_a_certificate_verifies(path):
    assert rl.verify_certificate(path).gap < 1e-9


@pytest.mark.parametrize("path", sorted(STORED.glob("0.*")), ids=lambda path: path.stem)
def test_an_edited_model_never_gives_the_old_answer(cli, path, tmp_path):
    document = json.loads(path.read_text("utf-8"))
    sources = document["model"]["sources"]
    for source in sources.values():
        source["available"] = 0.9 * source.get("available", 1)
    (edited := tmp_path / "edited.json").write_text(json.dumps(document))
    assert cli("verify", edited).status != 0
    assert cli("region", edited).status == 2
