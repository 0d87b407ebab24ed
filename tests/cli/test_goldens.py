import json

import pytest

from tests.support.clients import run_cli

HEADER = "display_name,turn_index,action_type,text_content\n"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "goldens.csv"
    assert run_cli("goldens", "template", "-o", path).exit_code == 0
    return path


def test_check_prints_the_api_form():
    result = run_cli("goldens", "check", "-", "--json", input=HEADER + "A,1,INPUT_TEXT,007")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["evaluations"] == [
        {"displayName": "A", "golden": {"turns": [{"steps": [{"userInput": {"text": "007"}}]}]}}
    ]


@pytest.mark.parametrize("command", [("check",), ("import", "--demo", "--allow-write")])
def test_an_invalid_file_exits_1_and_cannot_drive_the_terminal(command):
    content = HEADER[:-1] + ",\x1b[2J\nA,2,INPUT_TEXT,hi"
    # One control character is enough for chardet to call so short a file binary.
    result = run_cli("goldens", *command, "-", "--encoding", "utf-8", input=content, color=True)
    assert result.exit_code == 1
    assert "starts at turn 1" in result.stdout
    assert "\x1b[2J" not in result.stdout


def test_import_needs_allow_write_but_a_dry_run_does_not(file):
    refused = run_cli("goldens", "import", file, "--demo")
    assert (refused.exit_code, "--allow-write" in refused.stderr) == (2, True)
    assert "would create 2" in run_cli("goldens", "import", file, "--demo", "--dry-run").stdout
    assert "Imported 2, failed 0" in run_cli("goldens", "import", file, "--demo", "--allow-write").stdout


def test_a_dry_run_fails_where_the_import_would_be_refused():
    command = ("goldens", "import", "-", "--demo", "--dry-run", "--on-conflict", "overwrite")
    lossy = run_cli(*command, input=HEADER + "Greeting,1,INPUT_TEXT,hi")
    assert (lossy.exit_code, "overwrite 1 would be refused" in lossy.stdout) == (1, True)
    forced = run_cli(*command, "--force", input=HEADER + "Greeting,1,INPUT_TEXT,hi")
    assert (forced.exit_code, "would overwrite 1" in forced.stdout) == (0, True)


def test_a_partial_failure_exits_1():
    text = HEADER[:-1] + ",evaluation_id\nA,1,INPUT_TEXT,hi," + "x" * 70
    assert run_cli("goldens", "import", "-", "--demo", "--allow-write", input=text).exit_code == 1


def test_export_replaces_a_file_only_when_asked(file):
    before = file.read_bytes()
    assert run_cli("goldens", "export", "--demo", "-o", file).exit_code == 2
    assert file.read_bytes() == before
    result = run_cli("goldens", "export", "--demo", "-o", file, "--force", "--max-result-chars", 4000)
    assert "Order status: left out custom expectations" in result.stderr
    assert "Valid: 13 evaluations" in run_cli("goldens", "check", file, "--demo").stdout


@pytest.mark.parametrize("command", [("export", "--demo"), ("template",)])
@pytest.mark.parametrize(
    ("name", "format_", "advice"),
    [
        ("x.XLSX", "a workbook", "-o NAME.csv"),
        ("x.yaml", "YAML", "suite pull"),
        ("x.json", "JSON", "suite pull"),
    ],
)
def test_csv_is_not_written_under_another_formats_name(tmp_path, command, name, format_, advice):
    result = run_cli("goldens", *command, "-o", tmp_path / name, "--force")
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert f"says {format_}" in result.stderr
    assert advice in result.stderr


@pytest.mark.parametrize(
    ("content", "format_"),
    [
        ('{\n  "displayName": "A", "golden": {"turns": []}\n}', "JSON"),
        ('\ufeff[{"display_name": "A", "action_type": "INPUT_TEXT"}]', "JSON"),
        ('{"a": 1}\n{"a": 2}\n', "JSON"),
        ("# Goldens\nconversations:\n  - conversation: A\n", "YAML"),
        ("displayName: A\ngolden:\n  turns: []\n", "YAML"),
    ],
)
def test_a_file_in_another_format_is_named_with_the_command_for_it(content, format_):
    result = run_cli("goldens", "check", "-", input=content)
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 2)
    assert f"This is {format_}, not CSV" in result.stdout
    assert "ces-mcp suite check" in result.stdout


@pytest.mark.parametrize("title", ["[Draft] goldens", "{team} goldens", "evaluations: the new ones"])
def test_a_title_row_is_no_sign_of_another_format(title):
    assert run_cli("goldens", "check", "-", input=f"{title}\n{HEADER}A,1,INPUT_TEXT,hi").exit_code == 0


@pytest.mark.parametrize("command", [("check",), ("import", "--demo", "--allow-write")])
def test_encodings_that_tie_exit_1_and_show_each_reading(command):
    content = f"{HEADER}A,1,INPUT_TEXT,Siparişim nerede?\n".encode("cp1254")
    stopped = run_cli("goldens", *command, "-", input=content)
    assert stopped.exit_code == 1
    assert "cp1252 gives 'Sipariþim'; cp1254 gives 'Siparişim'" in stopped.stdout
    assert run_cli("goldens", *command, "-", "--encoding", "cp1254", input=content).exit_code == 0
