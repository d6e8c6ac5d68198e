import base64
import io

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from exprism.analysis.errors import Refusal
from exprism.analysis.som.images import portrait_image
from exprism.dashboard.figures.printing import FONT_FAMILY, PIXELS_PER_MM, POINTS_PER_MM, convert
from exprism.dashboard.pages.som.figures.mosaic import Mosaic, signed

SIDE = 89 * PIXELS_PER_MM


def svg(content, head=""):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    size = f'width="{SIDE}" height="{SIDE}" viewBox="0 0 {SIDE} {SIDE}"'
    return f"{head}<svg {namespaces} {size}>{content}</svg>".encode()


def embedded(cells):
    png = io.BytesIO()
    Image.fromarray(cells).save(png, "PNG")
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<image preserveAspectRatio="none" width="{SIDE}" height="{SIDE}" xlink:href="{source}"/>'


def test_a_pdf_has_the_width_real_text_and_no_bitmap():
    drawn = svg(
        embedded(np.zeros((4, 4, 3), np.uint8))
        + f'<text y="20" style="font-family: {FONT_FAMILY}">TGFβ 1</text>'
    )
    page = PdfReader(io.BytesIO(convert(drawn, "pdf", 89))).pages[0]
    assert float(page.mediabox.width) / POINTS_PER_MM == pytest.approx(89, abs=0.01)
    assert "TGFβ 1" in page.extract_text()
    assert len(page.images) == 0
    assert b'width="89.00mm"' in convert(drawn, "svg", 89)


@pytest.mark.slow
@pytest.mark.parametrize("side", [12, 250])
def test_every_cell_keeps_its_colour_to_its_edges(side):
    cells = np.random.default_rng(0).integers(0, 2, (side, side, 4), np.uint8) * 255
    image = Image.open(io.BytesIO(convert(svg(embedded(cells)), "png", 89)))
    assert image.info["dpi"] == pytest.approx((600, 600), abs=0.1)
    pixels, shown = np.asarray(image.convert("RGBA")), cells[..., 3] > 0
    for within in (0.3, 0.7):
        at = ((np.arange(side) + within) * 89 / 25.4 * 600 / side).astype(int)
        found = pixels[np.ix_(at, at)]
        np.testing.assert_allclose(found[shown], cells[shown], atol=3)
        assert (found[~shown][:, 3] < 3).all()


@pytest.mark.parametrize(
    "drawn",
    [
        svg('<image xlink:href="picture.png"/>'),
        svg('<image href="data:image/svg+xml,x"/>'),
        svg("<script>1</script>"),
        svg("<text>&x;</text>", head='<!DOCTYPE svg [<!ENTITY x "y">]>'),
        b"not a figure",
    ],
)
def test_a_drawing_that_names_anything_else_is_refused(drawn):
    with pytest.raises(Refusal):
        convert(drawn, "pdf", 89)


def test_node_one_lies_bottom_left_in_plots_images_and_tables():
    portrait = np.zeros(100)
    portrait[1] = 1
    figure = Mosaic(portrait[:, None], ["a"], signed(1.0)).figure("", "", "", 100)
    assert figure.plot.data[0]["z"][0, 1] == figure.plot.data[0]["customdata"][0, 1] == 1
    assert figure.table.loc[1].tolist() == [1, 1, 0, 1]
    image = Image.open(io.BytesIO(base64.b64decode(portrait_image(portrait, 1.0).partition(",")[2])))
    assert np.argwhere(np.asarray(image) == 254).tolist() == [[9, 1]]
