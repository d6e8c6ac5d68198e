import numpy as np
import pandas as pd
import pytest

from exprism.analysis.readers.examples import read_as_an_upload, read_example


@pytest.mark.slow
@pytest.mark.parametrize("example", ["colon", "geuvadis"])
def test_an_example_is_what_uploading_its_files_gives(example):
    """If this fails, run `make precomputed`."""
    quick, uploaded = read_example(example), read_as_an_upload(example)
    assert quick.receipt == uploaded.receipt
    assert quick.cohort.units is uploaded.cohort.units
    np.testing.assert_array_equal(quick.cohort.values, uploaded.cohort.values, strict=True)
    pd.testing.assert_frame_equal(quick.cohort.genes, uploaded.cohort.genes)
    pd.testing.assert_frame_equal(quick.cohort.samples, uploaded.cohort.samples)
