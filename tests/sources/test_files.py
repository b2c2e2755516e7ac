import bz2
import datetime
import gzip
import lzma
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rmle import model_matrix, read_file
from rmle.sources.files import delimited, large

FROM_R = Path(__file__).with_name("files")
CLEAN = "y,x,g\n1,0.5,a b\n0,1.25,None\n3,NA,null\n2,-4,a b\n"
FRAME = pd.DataFrame(
    {"y": [1, 0, 3, 2], "x": [0.5, 1.25, np.nan, -4], "g": ["a b", "None", "null", "a b"]},
    index=pd.RangeIndex(1, 5),
)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, file="data.csv", **options):
        path = tmp_path / file
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, **options)

    return write_and_read


def values(column):
    return column.astype(object).where(column.notna(), None).tolist()


SAME_TABLE = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "mark before a quote": '\ufeff"y"' + CLEAN[1:],
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces around quotes": CLEAN.replace("a b", ' "a b" '),
    "aligned by spaces": CLEAN.replace("a b", '"a b"').replace(",", "   "),
    "no-break space": CLEAN.replace("a b", "a\u00a0b", 1),
    "empty lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "empty rows": ",,\n" + CLEAN.replace("\n", "\n,,\n"),
    "empty cell": CLEAN.replace("NA", ""),
    "commas after every line": CLEAN.replace("\n", ",,\n"),
    "comma after each row": CLEAN.replace("\n", ",\n").replace("g,", "g"),
    "comma after the header": CLEAN.replace("g\n", "g,\n"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(True)),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "row names": "".join(f'"{i or ""}",{line}' for i, line in enumerate(CLEAN.splitlines(True))),
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_harmless_differences_give_the_clean_frame(read, text):
    assert_frame_equal(read(text), FRAME)


MENDED = {
    "title": ("Field trial\n\n" + CLEAN, {"skip": 2}, "--skip 2"),
    "padded title": ("Trial,,\nMay 2020,,\n" + CLEAN, {"skip": 2}, "--skip 2"),
    "title with a comma": ("Trial, north\n" + CLEAN, {"skip": 1}, "--skip 1"),
    "title over semicolons": ("A, b\n" + CLEAN.replace(",", ";"), {"skip": 1}, "--skip 1"),
    "totals": (CLEAN + "6,-2.25,Total\n", {"nrows": 4}, "--nrows 4"),
    "footer": (CLEAN + "Source: us\n", {"nrows": 4}, "--nrows 4"),
    "quoted decimal commas": (
        re.sub(r"(\d)\.(\d+)", r'"\1,\2"', CLEAN),
        {"decimal": ","},
        '--decimal ","',
    ),
}


@pytest.mark.parametrize("case", MENDED)
def test_a_message_names_the_option_that_mends_the_file(read, case):
    text, options, flag = MENDED[case]
    with pytest.raises(ValueError) as caught:
        read(text)
    [(option, value)] = options.items()
    assert f"{option}={value!r}" in str(caught.value)
    assert flag in str(caught.value)
    assert_frame_equal(read(text, **options), FRAME)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_never_guessed(read, encoding):
    content = "y,été\n1,ça\n".encode(encoding)
    with pytest.raises(ValueError, match=r"encoding=.*--encoding"):
        read(content)
    assert read(content, encoding=encoding).to_dict("list") == {"y": [1], "été": ["ça"]}


def test_a_comma_that_could_be_either_mark_is_not_guessed(read):
    text = "y;x\n1;1,234\n2;5,678\n"
    with pytest.raises(ValueError, match=r"'x'.*'1,234'.*decimal=','.*thousands=','"):
        read(text)
    assert read(text, decimal=",").x.tolist() == [1.234, 5.678]
    assert read(text, thousands=",").x.tolist() == [1234, 5678]
    assert read(text, decimal=".").x.tolist() == ["1,234", "5,678"]


def test_points_beside_decimal_commas_are_not_taken_for_decimals(read):
    text = "y;x\n1,5;1.234\n2,5;5.678\n"
    with pytest.raises(ValueError, match=r"thousands='\.'"):
        read(text)
    assert read(text, thousands=".").to_dict("list") == {"y": [1.5, 2.5], "x": [1234, 5678]}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1|+2|1e3|007", [1, 2, 1000, 7]),
        ("Inf|-inf|NaN|.5", [np.inf, -np.inf, None, 0.5]),
        ("TRUE|F|true|False", [True, False, True, False]),
        ("TRUE||NA", [True, None, None]),
        ("1|n/a|NA", ["1", "n/a", None]),
        ("a||NA|None", ["a", "", None, "None"]),
        ("2020_01|2020_02", ["2020_01", "2020_02"]),
        ("2020-01-31|2020-02-01", ["2020-01-31", "2020-02-01"]),
        ('"a,b"|"say ""hi"""|5" nail|"two\nlines"', ["a,b", 'say "hi"', '5" nail', "two\nlines"]),
        ("e\u0301|\u00e9", ["é", "é"]),
    ],
)
def test_cells_are_read_as_r_reads_them(read, cells, expected):
    assert values(read("k,v\n" + "".join(f"1,{cell}\n" for cell in cells.split("|"))).v) == expected


def test_na_strings_replace_na(read):
    frame = read("x,land\n-99,NA\n2,.\n-99.0,FR\n", na_strings=["-99", "."])
    assert (values(frame.x), values(frame.land)) == ([None, 2, None], ["NA", None, "FR"])


def test_totals_without_a_label_are_told_from_chance(read):
    assert len(read("y\n1\n2\n3\n6\n")) == 4
    text = "y\n" + "2\n" * 12 + "24\n"
    with pytest.raises(ValueError, match=r"totals.*nrows=12.*nrows=13"):
        read(text)
    assert len(read(text, nrows=13)) == 13


@pytest.mark.parametrize("level", ["None", "3+"])
def test_a_level_in_the_first_row_is_no_unit(read, level):
    assert read(f"g,n\na,{level}\n" + "b,1\n" * 12).n[1] == level


def test_a_row_of_na_is_kept(read):
    assert len(read("x,y\n1,2\nNA,NA\n,\n")) == 2


def test_one_column_of_text_is_not_split(read):
    assert read("name\nAnn Lee\nBo Li\n").name.tolist() == ["Ann Lee", "Bo Li"]


def test_names_stay_as_written_and_blanks_get_rs(read):
    frame = read(",my var,,2020\n1,2,3,4\n1,2,3,4\n")
    assert list(frame) == ["X", "my var", "X.1", "2020"]


def test_copied_rows_keep_their_labels(read):
    assert read('"","x"\n"1",5\n"1.1",5\n"1.10",5\n').index.tolist() == ["1", "1.1", "1.10"]


def test_no_header(read):
    with pytest.raises(ValueError, match="header=False"):
        read("1,2\n3,4\n")
    assert read("1,2\n3,4\n", header=False).to_dict("list") == {"V1": [1, 3], "V2": [2, 4]}
    assert list(read("1,2\n3,4\n", header=True)) == ["1", "2"]


def test_short_rows_are_padded_only_on_request(read):
    text = "x,y\n1,2\n3\n5,6\n"
    with pytest.raises(ValueError, match=r"line 3 \('3'\) has 1 cell.*fill=True.*--fill"):
        read(text)
    assert values(read(text, fill=True).y) == [2, None, 6]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "it is empty"),
        (" \n,,\n", {}, "it is empty"),
        ("x,y\n", {}, "no rows of data"),
        (CLEAN, {"skip": 9}, "nothing after line 9"),
        (CLEAN + "1,2,a,b\n", {}, "line 6 .* has 4 cells where the header has 3"),
        (CLEAN + '1,2,"a\n1,2,b\n', {}, "quote .* line 6 is never closed"),
        ("x,x,y\n1,2,3\n", {}, "more than one column is named 'x'"),
        ("x,y\n(kg),(cm)\n" + "1,2\n" * 12, {}, "line 2 has text .* units"),
        (CLEAN, {"columns": ["G"]}, "no column 'G'. Did you mean 'g'"),
        (CLEAN, {"sheet": 1}, "'sheet' does not apply to a text file"),
        (CLEAN, {"sep": ";;"}, "'sep' must be one character"),
        (CLEAN, {"skip": -1}, "'skip' must be a whole number"),
        (CLEAN, {"encoding": "klingon"}, "'encoding' must be a name"),
        (CLEAN, {"file": "a.sav"}, "does not read .sav"),
        *[
            (CLEAN, {"file": f"a.{suffix}"}, "damaged, or not")
            for suffix in ("gz", "zip", "xlsx", "dta", "rds", "RData", "parquet")
        ],
    ],
)
def test_bad_input_is_named(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "wages.csv").write_text(CLEAN)
    with pytest.raises(FileNotFoundError, match=r"Did you mean 'wages\.csv'"):
        read_file(tmp_path / "wage.csv")


def test_columns_left_out_cause_no_trouble(read):
    frame = read('x,x,y,z\n1,2,3,"1,5"\n', columns=["y"])
    assert frame.to_dict("list") == {"y": [3]}


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(read, suffix, module):
    assert_frame_equal(read(module.compress(CLEAN.encode()), f"data.csv.{suffix}"), FRAME)


def test_zipped(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
    assert_frame_equal(read_file(tmp_path / "a.zip"), FRAME)


@pytest.mark.parametrize("count", [300, 6000])
def test_numbers_are_exact(read, count):
    rng = np.random.default_rng(1)
    numbers = (rng.normal(size=count) * 10.0 ** rng.integers(-300, 300, count)).tolist()
    assert read("x\n" + "\n".join(map(repr, numbers))).x.tolist() == numbers


ODD_LINES = [
    *["", "  ", ",,,,", "NA,NA,NA,NA,NA", "9,1", "9,1,a,T,2,", "9,1,a,T,2,7", '9,1,"a,T,2'],
    *["9,n/a,a,T,2", "9,1,a,T,", "9, NA , a , T ,2 ", '9,1, "a,b",T,2', '9,1,"a\nb",,2'],
    *["9,1_0,,maybe,inf", '9,"1,5",5" nail,T,2', "9,1,a,T,TRUE", "9,1,a\n9,1,a,T,2,7,8"],
]


@pytest.mark.parametrize("seed", range(3 * len(ODD_LINES)))
def test_large_files_read_as_small_ones_do(read, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    lines = [
        f"{i},{rng.normal()},{rng.choice(['a', 'None', 'NA'])},T,{i % 3}" for i in range(1, 260)
    ]
    lines.insert(rng.choice([5, 250]), ODD_LINES[seed % len(ODD_LINES)].replace("9,", "999,", 1))
    header = rng.choice(["id,x,g,ok,n", ",x,g,ok,n", "x,g,ok,n", '\n\nid,x,g,"o\nk",n'])
    text = rng.choice(["\n", "\r\n"]).join([header, *lines])
    columns = [None, ["x"], ["g", "n"]][seed // len(ODD_LINES)]

    monkeypatch.setattr(large, "_FEW_COLUMNS", 0.25)

    def outcome(large_bytes):
        monkeypatch.setattr(large, "_LARGE_BYTES", large_bytes)
        try:
            return read(text, columns=columns)
        except ValueError as error:
            return str(error)

    quick, slow = outcome(0), outcome(10**9)
    if isinstance(slow, str):
        assert quick == slow
    else:
        assert_frame_equal(quick, slow, check_exact=True)


@pytest.mark.parametrize("columns", [None, ["x"]])
def test_an_ordinary_large_file_is_not_read_row_by_row(read, monkeypatch, columns):
    monkeypatch.setattr(large, "_FEW_COLUMNS", 0.25)
    monkeypatch.delattr(delimited, "_read_by_rows")
    text = "Title\r\n\r\nx;g;h;z\r\n" + '1,5;"a;b";NA;\r\nNA;c;T;2\r\n' * 5000
    assert read(text, skip=2, columns=columns).x.sum() == 7500


@pytest.mark.parametrize(
    "file", ["write_csv.csv", "write_csv2.csv", "write_table.txt", "write_table.tsv"]
)
def test_text_written_by_r(file):
    frame = read_file(FROM_R / file)
    assert frame.index.tolist() == ["north", "south", "east", "west"]
    assert list(frame) == ["yield", "count", "plants", "dose", "grade", "wet", "note", "sown"]
    assert values(frame["yield"]) == [0.3, None, 2.5, 1e-300]
    assert values(frame.dose) == ["low", "high", None, "None"]
    assert values(frame.wet) == [True, False, None, True]
    assert values(frame.note) == ["été", None, 'say "hi", twice', ""]


@pytest.mark.parametrize(("file", "options"), [("plots.rds", {}), ("two.RData", {"name": "plots"})])
def test_r_files_keep_their_types(file, options):
    frame = read_file(FROM_R / file, **options)
    assert frame.index.tolist() == ["north", "south", "east", "west"]
    assert values(frame["yield"]) == [0.1 + 0.2, None, 2.5, 1e-300]
    assert values(frame["count"]) == [3, 1, None, 7]
    assert frame.plants.dtype == np.int64
    assert frame.dose.cat.categories.tolist() == ["None", "low", "high", "unused"]
    assert values(frame.dose) == ["low", "high", None, "None"]
    assert (frame.grade.cat.ordered, frame.dose.cat.ordered) == (True, False)
    assert frame.grade.cat.categories.tolist() == ["c", "b", "a"]
    assert values(frame.wet) == [True, False, None, True]
    assert values(frame.note) == ["été", None, 'say "hi", twice', ""]
    assert values(frame.sown)[1:3] == [None, datetime.date(1969, 12, 31)]


def test_an_r_file_keeps_the_contrasts_of_its_factors():
    columns = model_matrix("~ named + own + trend + factor(own)", FROM_R / "contrasts.rds")
    assert columns.iloc[:, 1:].to_dict("list") == {
        "named1": [1, 0, -1], "named2": [0, 1, -1], "ownlow": [1, 0, 0], "ownhigh": [0, 0, 1],
        "trend1": [-1, 0, 1], "factor(own)2": [0, 1, 0], "factor(own)3": [0, 0, 1],
    }  # fmt: skip


def test_r_files_of_other_shapes():
    small = pd.DataFrame({"x": [1.5, 2.5, 4], "y": [1, 2, 3]}, index=[1, 2, 3])
    assert_frame_equal(read_file(FROM_R / "tibble.rds"), small)
    assert_frame_equal(read_file(FROM_R / "one.rda"), small)
    matrices = read_file(FROM_R / "matrices.rds")
    assert matrices.to_dict("list") == {"y": [-1, 0, 1], "m.a": [1, 2, 3], "m.b": [4, 5, 6]}
    assert_frame_equal(read_file(FROM_R / "some_rows.rds"), small.loc[[3, 1]])
    with pytest.raises(ValueError, match=r"several data frames.*'plots', 'small'.*--name"):
        read_file(FROM_R / "two.RData")
    with pytest.raises(ValueError, match="holds no data frame"):
        read_file(FROM_R / "vector.rds")


def test_excel(tmp_path):
    path = tmp_path / "book.xlsx"
    other = pd.DataFrame(
        {
            "day": [datetime.datetime(2020, 3, 1), None],
            "x": [0.1234567890123456, 2],
            "ok": [True, False],
            "g": [None, "b"],
        }
    )
    with pd.ExcelWriter(path) as book:
        FRAME.to_excel(book, sheet_name="first", index=False, startrow=1, startcol=2)
        other.to_excel(book, sheet_name="titled", index=False, startrow=3)
        book.sheets["titled"]["A2"] = "A title"
    assert_frame_equal(read_file(path), FRAME)
    with pytest.raises(ValueError, match="skip=3"):
        read_file(path, sheet="titled")
    frame = read_file(path, sheet=2, skip=3)
    assert [values(frame[name]) for name in other] == [values(other[name]) for name in other]
    with pytest.raises(ValueError, match=r"no sheet 'third'.*'first', 'titled'"):
        read_file(path, sheet="third")


def test_a_sheet_of_notes_is_not_taken_for_the_data(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="about", index=False)
        FRAME.to_excel(book, sheet_name="plots", index=False)
    with pytest.raises(ValueError, match="--sheet plots"):
        read_file(tmp_path / "book.xlsx")


def test_stata_labels_are_levels_in_the_order_of_their_codes(tmp_path):
    path = tmp_path / "survey.dta"
    labels = {"dose": {1: "low", 2: "high"}, "age": {99: "refused"}}
    codes = pd.DataFrame({"dose": [2, 1, 2], "age": [30, 99, 41]}, dtype=np.int8)
    codes.to_stata(path, write_index=False, value_labels=labels)
    frame = read_file(path)
    assert frame.dose.tolist() == ["high", "low", "high"]
    assert frame.dose.cat.categories.tolist() == ["low", "high"]
    assert not frame.dose.cat.ordered
    assert (frame.age * 2).tolist() == [60, 198, 82]
    assert read_file(path, convert_factors=False).dose.tolist() == [2, 1, 2]
    codes.to_stata(path, write_index=False, value_labels={"dose": {1: "same", 2: "same"}})
    with pytest.raises(ValueError, match=r"dose.*--no-convert-factors"):
        read_file(path)


def test_parquet(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet", index=False)
    from_zero = FRAME.reset_index(drop=True)
    assert_frame_equal(read_file(tmp_path / "a.parquet"), from_zero)
    assert_frame_equal(read_file(tmp_path, columns=["g", "y"]), from_zero[["y", "g"]])


def test_times_and_long_integers_from_r_give_rs_numbers():
    terms = "~ 0 + day + stamp + as.numeric(format(stamp, '%H')) + count"
    assert model_matrix(terms, FROM_R / "times.rds").to_numpy().tolist() == [
        [18322, 1583123400, 23, 5],
        [18323, 1583154000, 8, 7],
    ]


def test_stata_dates_count_days_and_its_stamps_seconds(tmp_path):
    moments = pd.to_datetime(["1970-01-03", None, "1970-01-05"])
    frame = pd.DataFrame({"day": moments, "stamp": moments})
    frame.to_stata(tmp_path / "t.dta", convert_dates={"day": "td", "stamp": "tc"})
    found = model_matrix("~ 0 + day + stamp", tmp_path / "t.dta")
    assert found.to_numpy().tolist() == [[2, 172_800], [4, 345_600]]


def test_arguments_of_another_type(read):
    assert read(CLEAN.replace("NA", "2"), na_strings=-4).x.isna().tolist() == [
        False,
        False,
        False,
        True,
    ]
    with pytest.raises(ValueError, match="'sep' must be one character"):
        read(CLEAN, sep=5)
    with pytest.raises(ValueError, match="no column '0'"):
        read(CLEAN, columns=[0])


def test_names_that_are_no_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=re.escape('write data("crime1")')):
        model_matrix("~ x", "crime1")
    with pytest.raises(ValueError, match="no file ''"):
        model_matrix("~ x", "")
