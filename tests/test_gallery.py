import re
from pathlib import Path

import pytest
from matplotlib import pyplot
from PIL import Image

from figures import build
from tests.figures.legibility import faults

FOLDER = Path(build.__file__).parent


def test_the_pictures_and_the_readme_are_those_of_the_script():
    names = {f"{name}.png" for name in build.GALLERY}
    assert {path.name for path in FOLDER.glob("*.png")} == names
    assert set(re.findall(r"[\w-]+\.png", (FOLDER / "README.md").read_text("utf-8"))) == names


@pytest.mark.parametrize("name", build.GALLERY)
def test_no_text_is_clipped_or_collides(name):
    figure = build.GALLERY[name]().get_figure(root=True)
    assert faults(figure) == []
    pyplot.close(figure)


def test_it_builds_into_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "GALLERY", {"region-m3": build.GALLERY["region-m3"]})
    build.build(tmp_path / "new")
    with Image.open(tmp_path / "new" / "region-m3.png") as picture:
        assert (picture.mode, picture.width) == ("P", 2148)
