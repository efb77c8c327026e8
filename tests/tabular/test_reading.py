import pytest

from answercache.contract.errors import Invalid
from answercache.tabular import Column, Row, read_rows

COLUMNS = [
    Column("a", ("question1", "first")),
    Column("b", ("question2",)),
    Column("same", ("is_duplicate",)),
    Column("kind", required=False),
]
PAIRS = [("Why, then?", "東京は？", True), ("x", "y", False)]


@pytest.fixture
def read(tmp_path):
    def read(content, names=None):
        path = tmp_path / "rows"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_rows(path, COLUMNS, names))

    return read


def cell(value):
    return Row(7, {"x": value}, {}, from_json=False)


@pytest.mark.parametrize(
    "content",
    [
        'a,b,same\n"Why, then?",東京は？,1\nx,y,0\n',
        '\ufeffa,b,same\r\n"Why, then?",東京は？,TRUE\r\nx,y,FALSE',
        'a,b,same\r"Why, then?",東京は？,1.0\rx,y,0.0\r',
        "sep=;\nQuestion 1 ;Question 2;Is Duplicate;\nWhy, then?;東京は？;yes;\n;;;\nx;y;no;\n",
        'My pairs, as of May\n\nsame, b, a\n1, 東京は？, "Why, then?"\n   \n0, y, x\n',
        "id\ta\tb\tsame\n1\tWhy, then?\t東京は？\t1\n2\tx\ty\t0\n",
        '```csv\na,b,same\n"Why, then?",東京は？,1\nx,y,0\n```\n',
        '// pairs\n{"a":"Why, then?","b":"東京は？","same":true},\n\n{"same":"0","B":"y","question1":"x"}\n',
        '[\n{"a":"Why, then?","b":"東京は？","same":1},\n{"a":"x","b":"y","same":0}\n]',
    ],
)
def test_the_same_rows_however_they_were_saved(read, content):
    assert [(row.text("a"), row.text("b"), row.flag("same")) for row in read(content)] == PAIRS


def test_rows_know_the_line_that_they_start_on(read):
    assert [row.line for row in read('Title\na,b,same\n"two\nlines",y,1\n\nx,y,0\n')] == [3, 6]
    assert [row.line for row in read('[\n{"a":"x",\n"b":"y","same":1},\n{"a":"x","b":"y","same":0}]')] == [2, 4]


def test_quote_marks_in_a_tsv_are_text_unless_they_quote_cells(read):
    raw = read('a\tb\tsame\n"Dune" is by whom?\t"Who\t1\nx\ty"\t0\n')
    assert [(row.text("a"), row.text("b")) for row in raw] == [('"Dune" is by whom?', '"Who'), ("x", 'y"')]
    assert read('a\tb\tsame\n"say ""hi""\nnow"\ty\t1\n')[0].text("a") == 'say "hi"\nnow'


def test_the_users_names_win_and_other_columns_are_kept_apart(read):
    (row,) = read("a,stored,b,same\n1,x,y,1\n", {"a": "Stored", "kind": None})
    assert (row.values, row.others) == ({"a": "x", "b": "y", "same": "1"}, {"a": "1"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no rows"),
        ("a,b,same\n", "has no rows"),
        ("a,b,label\nx,y,1\n", r"no column is named same \(or is_duplicate\). The file has: 'a', 'b', 'label'"),
        ("question1,first,b,same\nx,x,y,1\n", "line 1: 'question1' and 'first' could each be a"),
        ("a,b,same\nx,y,1\nx,,1\n", "line 3: b .* is missing or blank"),
        ("a,b,same\nWhy, then?,y,1\n", "line 2: has 4 cells under 3 names"),
        ('a,b,same\nx,y,1\n"x,y,1\nx,y,0\n', "line 3: has a stray quote mark"),
        ('{"a":"x","b":"y","same":1}\n{"a":\n', "line 2: is not one whole JSON object"),
        ('{"a":"x","b":"y","same":1}\n[1]\n', "line 2: is not a JSON object"),
        ('[{"a":"x","b":"y","same":1},\n', "line 2: is not JSON"),
        ("a,b,same\n東京,y,1\n".encode("shift_jis"), "is not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(Invalid, match=message):
        read(content)


@pytest.mark.parametrize(
    ("reader", "written", "meant"),
    [
        (Row.count, "1,200", 1200),
        (Row.count, "1.200.000", 1_200_000),
        (Row.count, "１２.0", 12),
        (Row.number, "0,012", 0.012),
        (Row.number, "$1.2e-2", 0.012),
        (Row.time, "2026-01-01 05:30:00+05:30", 1767225600),
        (Row.time, "2026-01-01T00:00:00", 1767225600),
        (Row.time, "1767225600000", 1767225600),
        (Row.structure, '{"tenant": "acme"}', {"tenant": "acme"}),
        (Row.structure, "acme", "acme"),
    ],
)
def test_values_as_people_write_them(reader, written, meant):
    assert reader(cell(written), "x") == meant


@pytest.mark.parametrize(
    ("reader", "written"),
    [
        (Row.number, "1,200"),
        (Row.number, "NaN"),
        (Row.count, "1.5"),
        (Row.flag, "2"),
        (Row.time, "01/02/2026"),
        (Row.text, "a\0"),
        (Row.structure, "{oops"),
    ],
)
def test_an_ambiguous_or_unreadable_value_names_its_line(reader, written):
    with pytest.raises(Invalid, match="line 7: x "):
        reader(cell(written), "x")
