import io
from zipfile import ZipFile

from openpyxl import load_workbook
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

from terralabel.app.cli import cli
from terralabel.app.exchange.exports import excel
from tests.support.images import collection

NAMES = ["007", "=1+1", "'=2", "-x", "1e5", "TRUE", "<r>a</r>", "_x0041_", "a\x01b", "{=A1}"]


def workbook(api, **options):
    return api.get("export", format="xlsx", **options).content


def rows_of(data):
    titles, *rows = (
        CalamineWorkbook.from_filelike(io.BytesIO(data))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    return [dict(zip(titles, row, strict=True)) for row in rows]


def test_text_stays_text_and_the_labels_come_back(api):
    long = "🌲" * 20_000
    lines = [f"{name},{at}.50,00{at},{'' if at else long}" for at, name in enumerate(NAMES)]
    table = {"t.csv": "\n".join(["id,depth,code,note", *lines]).encode()}
    first, second = (api.new_project(name, ["'=a", "=b", "01"]) for name in ("first", "second"))
    for each in first, second:
        each.upload(table, columns='{"id": "id", "code": "ignore", "note": "ignore"}')
    samples = first.all("samples")
    for at, name in enumerate(["'=a", "=b", "01"]):
        first.label(samples[at::3], name)

    rows = rows_of(data := workbook(first))
    assert [row["name"] for row in rows] == NAMES
    assert [(row["depth"], row["code"]) for row in rows[:2]] == [(0.5, "000"), (1.5, "001")]
    assert rows[0]["note"].endswith("🌲… [cut for Excel: the CSV has all 20,000 characters]")
    assert len(rows[0]["note"].encode("utf-16-le")) <= 2 * excel.LONGEST_CELL
    cells = [cell for row in load_workbook(io.BytesIO(data)).active for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert b"<f" not in ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")

    second.send_files("label-imports", {"labels.xlsx": data})
    assert second.labels() == first.labels()
    assert len(first.labels()) == len(NAMES)


def test_the_command_writes_the_same_file_until_the_sheet_is_full(
    api, workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(excel, "MOST_ROWS", 60)
    output = tmp_path / "pool.xlsx"
    command = ["export", "pool", "--format", "xlsx", "--output", output]
    result = CliRunner().invoke(cli, [*map(str, command), "--workspace", str(workspace.root)])
    assert result.exit_code == 0, result.output
    assert output.read_bytes() == workbook(api)
    assert len(rows_of(output.read_bytes())) == 60
    api.upload(collection(1, ["snow"]))
    assert (
        "holds 60 samples, and this export has 61"
        in api.get("export", 422, format="xlsx")["detail"]
    )
