import pytest

from provenance_plugin.engine.core.errors import ProvenanceError
from provenance_plugin.training.tables import Label, LabelledPair, read_pairs
from tests.pictures import write_files


@pytest.fixture
def read(tmp_path):
    return lambda data: read_pairs(
        write_files(tmp_path, {"pairs.csv": data, "é/a.jpg": b"a", "b c.jpg": b"b"}) / "pairs.csv"
    )


@pytest.mark.parametrize(
    "text",
    [
        "a,b,label\né/a.jpg,b c.jpg,derivative\n",
        "\ufeffA;B;Label\r\né\\a.jpg;b c.jpg;Derivative\r\n;;\r\n",
        '\n"label", "note", "b", "a"\n\nderivative, "one, two", b c.jpg , é/a.jpg',
        "Pairs, checked in May\n\na;b;label\né/a.jpg;b c.jpg;derivative\n",
        "sep=:\r\na:b:label\r\né/a.jpg:b c.jpg:derivative\r\n",
        "a|b|label\ré/a.jpg|b c.jpg|derivative\ra|b|label\r",
        "a\tb\tlabel\né/a.jpg\tb c.jpg\tderivative",
    ],
)
def test_tables_as_people_save_them(read, text, tmp_path):
    assert read(text.encode()) == [LabelledPair(tmp_path / "é/a.jpg", tmp_path / "b c.jpg", Label.DERIVATIVE)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "must name the columns"),
        (b"b c.jpg,b c.jpg,1", "must name the columns"),
        (b"a,b,label\nb c.jpg,b c.jpg,maybe", "row 2: the label 'maybe'"),
        (b"a,b,label\nb c.jpg,lost.jpg,1", "row 2: there is no file 'lost.jpg'"),
        (b"a,b,label\nb c.jpg,b c.jpg", "row 2: the column label is empty"),
        (b"a,b,label\nb c.jpg,b,c.jpg,1", "row 2 has more cells"),
        ("a,b,label\né/a.jpg,b c.jpg,1".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_mistake_is_named(read, data, cause):
    with pytest.raises(ProvenanceError, match=cause):
        read(data)
