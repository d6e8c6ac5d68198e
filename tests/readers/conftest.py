import io
from itertools import count

import openpyxl
import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.readers import Source, read_cohort


@pytest.fixture
def upload(tmp_path):
    """Save text or bytes as the server does, under a name that means nothing."""
    numbers = count()

    def save(content, name="counts.txt"):
        path = tmp_path / str(next(numbers))
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Source(path, name)

    return save


@pytest.fixture
def read(upload):
    def read_one(content, name="counts.txt", samples=None, **answers):
        return read_cohort([upload(content, name)], samples and upload(samples, "samples.txt"), answers)

    return read_one


@pytest.fixture
def refusal(read):
    """The message with which a file is refused."""

    def refuse(*args, **kwargs):
        with pytest.raises(Refusal) as refused:
            read(*args, **kwargs)
        return str(refused.value)

    return refuse


@pytest.fixture
def workbook():
    """The bytes of a workbook, from the rows of each sheet."""

    def build(**sheets):
        book, file = openpyxl.Workbook(), io.BytesIO()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(file)
        return file.getvalue()

    return build
