"""The stored images match what the current code draws."""

import json
import re

from PIL import Image

from ..gallery import (
    DIGEST_FILE,
    GALLERY_PAGES,
    IMAGE_DIRECTORY,
    compute_file_digests,
    run_gallery_doctests,
)


def test_stored_image_digests_match_current_output():
    actual = {"drawings": run_gallery_doctests(), "files": compute_file_digests()}
    expected = json.loads(DIGEST_FILE.read_text())
    assert actual == expected, "docs/images is out of date; run `python -m tests.gallery`."


def test_every_image_is_displayed_at_about_half_its_pixel_width():
    text = "".join(page.read_text(encoding="utf-8") for page in GALLERY_PAGES)
    image_references = re.findall(r'<img src="images/(.+?)" width="(\d+)"', text)
    assert sorted(name for name, _ in image_references) == list(compute_file_digests())
    for name, width in image_references:
        with Image.open(IMAGE_DIRECTORY / name) as image:
            assert 1.8 < image.width / int(width) < 2.4
