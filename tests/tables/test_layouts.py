"""Files in which a cell could be taken for its neighbour's."""

import pytest

from tests.calls import codes, error_of, upload

FIELDS = {"North Field": 8, "Elm": 2, "Old Mill Lane": 4}
LINED_UP = {
    "label first": "site           nests  visits\nNorth Field        3      12\nNorth Field        5      14\n"
    "Elm                2      11\nOld Mill Lane      4      13\n",
    "label last, under a title": "Nests in May\n\nplot nests   site\n   1     3   North Field\n"
    "   2     5   North Field\n   3     2   Elm\n   4     4   Old Mill Lane\n",
    "printed by R": "           site nests visits\n1   North Field     3     12\n2   North Field     5     14\n"
    "3           Elm     2     11\n4 Old Mill Lane     4     13\n",
    "an empty cell": "visits  nests  area  site\n    12      3        North Field\n    14      5   1.5  North Field\n"
    "            2   2.5  Elm\n    13      4        Old Mill Lane\n",
    "header of two words": "trap nights  nests  site\n         12      3  North Field\n"
    "         14      5  North Field\n         11      2  Elm\n         13      4  Old Mill Lane\n",
    "typed by eye": "site   nests  visits\nNorth Field  3  12\nNorth Field   5    14\nElm   2  11\n"
    "Old Mill Lane  4  13\n",
    "tabs": "site\t\tnests\tvisits\nNorth Field\t3\t12\nNorth Field\t5\t14\nElm\t\t2\t11\nOld Mill Lane\t4\t13\n",
    "true tabs with gaps": "site\tnote\tnests\tvisits\nNorth Field\t\t3\t12\nNorth Field\t\t5\nElm\twet\t2\t11\n"
    "Old Mill Lane\t\t4\t13\n",
}


def nests(file, **changes):
    return upload("gamma-poisson", file, **{"prior": {"shape": 1, "rate": 1}, "columns": {"values": "nests"}} | changes)


def totals(answer):
    return dict(zip(answer["ids"], (shape - 1 for shape in answer["posterior"]["params"]["shape"]), strict=True))


@pytest.mark.parametrize("file", LINED_UP.values(), ids=LINED_UP)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_lined_up_columns_keep_their_labels_whole(file, line_end):
    assert totals(nests(file.replace("\n", line_end), group_by="site").json()) == FIELDS


def test_labels_whose_spaces_line_up_are_not_cut():
    file = "         site nests\n1 North Field     3\n2 South Field     5\n3 North Marsh     2\n"
    assert totals(nests(file, group_by="site").json()) == {"North Field": 3, "South Field": 5, "North Marsh": 2}


def test_a_gap_among_padding_tabs_is_refused():
    assert "line 6" in error_of(nests(LINED_UP["tabs"] + "Ash\t\t\t9\n"))[1]


@pytest.mark.parametrize("delimiter", "\t;")
@pytest.mark.parametrize(
    "rows",
    [
        ["1 3 12 ok", "1 5 14 ok", "2 2 11 wet"],
        ["1 3 12 ok", "2 5 14 ok", "3 2 11 wet"],
        ["7 3 12 15", "9 5 14 19", "4 2 11 13"],
        ["a x 3 12", "b x 5 14", "a y 2 11"],
    ],
)
def test_a_column_with_no_header_is_not_taken_for_row_names(delimiter, rows):
    file = "\n".join(["plot nests visits", *rows]).replace(" ", delimiter)
    assert "4 cells on line 2, under 3 headers" in error_of(nests(file))[1]


def test_row_numbers_from_r_are_read_and_warn_unless_they_are_quoted():
    bare = nests("nests\tvisits\n1\t3\t12\n2\t5\t14\n").json()
    quoted = nests('"nests"\t"visits"\n"1"\t3\t12\n"2"\t5\t14\n').json()
    assert totals(bare) == totals(quoted) == {"all": 8}
    assert codes(bare) - codes(quoted) == {"row-names"}


def test_a_position_names_a_column_with_or_without_a_header():
    file = "Birds\n\n,Meadow,nests\nWren,4,11\nRobin,7,3\n"
    assert totals(nests(file, group_by="[1]").json()) == {"Wren": 11, "Robin": 3}
    assert totals(nests(file, group_by="[1]", columns={"values": "[2]"}).json()) == {"Wren": 4, "Robin": 7}
    assert error_of(nests(file, group_by="[4]"))[0] == "#/group_by"


def test_a_missing_column_gets_the_real_headers_and_the_nearest():
    detail = error_of(nests("Survey\nNest,Food,Calls,Brood\nElm,Low,4,5\nElm,High,5,5\n"))[1]
    assert "did you mean 'Nest'?" in detail
    assert "are: Nest, Food, Calls, Brood" in detail


@pytest.mark.parametrize(
    ("first", "second", "encoding"),
    [("Иванов", "Иванова", "cp866"), ("Dział", "Dzia3", "cp1250"), ("アア", "ヂヂ", "shift_jis")],
)
def test_a_guessed_encoding_merges_no_labels(first, second, encoding):
    file = f"site,nests\n{first},3\n{second},5\n".encode(encoding)
    assert error_of(nests(file, group_by="site", labels="ignore-case"))[0] == "#/encoding"
    assert totals(nests(file, group_by="site", labels="ignore-case", encoding=encoding).json()) == {first: 3, second: 5}


def test_the_answer_says_when_the_encoding_is_a_guess():
    file = "site,nests\nÉtang,3\nétang\xa0,5\n"
    guessed, known = (
        nests(file.encode(each), group_by="site", labels="ignore-case").json() for each in ("cp1252", "utf-8")
    )
    assert totals(guessed) == totals(known) == {"Étang": 8}
    assert (guessed["encoding_guessed"], known["encoding_guessed"]) == (True, False)
    assert codes(guessed) - codes(known) == {"encoding-guessed"}


def test_a_picture_of_named_units_says_when_the_encoding_is_a_guess():
    def picture(encoding):
        file = "site,nests\nÉtang,3\nElm,5\nMill,9\n".encode(encoding)
        fields = {"columns": {"values": "nests"}, "unit": "site", "figure": {"view": "shrinkage"}}
        return upload("hierarchical-poisson", file, "svg", prior={"name": "reference"}, **fields).text

    assert "Warning, encoding-guessed" in picture("cp1252")
    assert "Warning" not in picture("utf-8")
