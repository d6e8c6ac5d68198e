import io
import tarfile
import tempfile
import zipfile

import pytest

from exprism.analysis.readers import read_cohort, sources
from exprism.analysis.readers.tables import limits


def counts(n):
    return f"Name\tLength\tEffectiveLength\tTPM\tNumReads\nTP53\t9\t8\t1.5\t{n}\nEGFR\t9\t8\t2.5\t7\n"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            if text is None:
                member.type, member.linkname = tarfile.SYMTYPE, "a.txt"
            member.size = len(text or "")
            archive.addfile(member, io.BytesIO((text or "").encode()))
    return data.getvalue()


PACKERS = pytest.mark.parametrize(("pack", "name"), [(zipped, "run.zip"), (tarred, "run.tar.gz")])


@PACKERS
def test_an_archive_is_read_as_a_pipeline_left_it(read, pack, name):
    files = {
        "out/s2/quant.genes.sf": counts(2),
        "out/s2/quant.sf": "by transcript",
        "out/s2/cmd_info.json": "{}",
        "out/s2/aux_info/ambig_info.tsv": "UniqueCount\tAmbigCount\n1\t2\n",
        "out/s10/quant.genes.sf": counts(10),
        "__MACOSX/out/._s2": "x",
        "design.csv": "sample,arm,RIN\ns10,y,8.5\ns2,x,9\n",
    }
    reading = read(pack(files), name)
    assert reading.tables()["expression"].iloc[0].to_dict() == {"gene": "TP53", "s2": 2, "s10": 10}
    assert reading.cohort.samples["arm"].tolist() == ["x", "y"]
    assert "Ignored 3 files" in reading.receipt.notes[0]


@PACKERS
def test_no_member_is_written_under_its_own_name(read, pack, name, tmp_path, monkeypatch):
    (scratch := tmp_path / "deep" / "scratch").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    reading = read(pack({"../../up.sf": counts(1), str(tmp_path / "absolute.sf"): counts(2)}), name)
    assert sorted(reading.cohort.samples.index) == ["absolute", "up"]
    assert not [*tmp_path.rglob("*.sf"), *scratch.iterdir()]


@PACKERS
def test_faults_and_limits_of_an_archive(refusal, monkeypatch, pack, name):
    two = pack({"a.sf": counts(1), "b.sf": counts(2)})
    assert refusal(pack({"a.sf": counts(1), "b.sf": counts("x")}), name).startswith(f"{name}/b.sf: Cell E2")
    assert "damaged" in refusal(two[:-60], name)
    assert "A .zip file cannot be read" in refusal(pack({"inner.zip": "x"}), name)
    monkeypatch.setattr(limits, "MOST_ARCHIVE_BYTES", 100)
    assert "over the limit" in refusal(two, name)
    monkeypatch.undo()
    monkeypatch.setattr(limits, "MOST_FILES", 1)
    assert "more than 1 files" in refusal(two, name)


def test_a_link_is_not_followed(refusal):
    assert "b.txt is a link" in refusal(tarred({"a.txt": counts(1), "b.txt": None}), "a.tgz")


def test_files_on_disk_with_one_name_are_named_by_their_folders(tmp_path):
    for n in (1, 2):
        (tmp_path / f"s{n}").mkdir()
        (tmp_path / f"s{n}" / "counts.txt").write_text(f"TP53\t{n}\n")
    cohort = read_cohort(sources(sorted(tmp_path.glob("*/counts.txt")))).cohort
    assert (cohort.samples.index.tolist(), cohort.values.tolist()) == (["s1", "s2"], [[1, 2]])
