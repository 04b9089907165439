"""Bad flags and files get one line and status 2; users' text stays text."""
import csv
import io
import json

import pytest

from cli_support import BRIEF, mock


@pytest.mark.parametrize("line, words", [
    ("", ["run", "serve"]),
    ("walk", ["'walk'", "run"]),
    ("run ecko", ["'ecko'", "echo", "spawn"]),
    ("run echo --backend kqueue", ["'kqueue'", "epoll", "uring"]),
    ("run echo --conections 4", ["'--conections'", "--connections"]),
    ("run echo --connections", ["--connections"]),
    ("run echo --out --force", ["--out needs a value"]),
    ("run echo --connections 0", ["--connections", "'0'", "1 and 1M"]),
    ("run echo --connections -1", ["--connections", "'-1'"]),
    ("run echo --idle 10,000", ["--idle", "comma"]),
    ("run echo --size 1GiB", ["--size", "64MiB"]),
    ("run echo --rate 1G", ["--rate", "100M"]),
    ("run echo --duration 5", ["--duration", "unit"]),
    ("run echo --rounds 3,4", ["--rounds"]),
    ("run echo --policy fast", ["'fast'", "latency"]),
    ("run echo --backend epoll --baseline asio", ["'asio'", "epoll"]),
    ("run http --transport udp", ["echo only"]),
    ("run echo --transport udp --size 64KiB", ["65507"]),
    ("run spawn --connections 4", ["connections", "spawn"]),
    ("run echo --metric cpu", ["--fail-if-slower"]),
    ("run echo --fail-if-slower 10", ["10%"]),
    ("run echo --fail-if-slower 10% --metric speed", ["'speed'", "throughput"]),
    ("run echo --rounds 1000 --size 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18", ["50000 rounds"]),
    ("run --suite huge", ["huge", "quick, full"]),
    ("serve spawn", ["'spawn'", "echo"]),
    ("serve echo --port 70000", ["--port", "65535"]),
    ("serve echo --backend epoll,asio", ["one value"]),
    ("load echo", ["--target"]),
    ("load echo --target localhost", ["HOST:PORT"]),
    ("trace echo", ["--out"]),
    ("trace echo --backend libuv --out -", ["choose from asio, epoll"]),
    ("show", ["REPORT"]),
    ("show absent.json", ["absent.json", "No such file"]),
    ("show r.json --format xml", ["'xml'", "csv"]),
])
def test_bad_usage(cli, line, words):
    message = cli.refusal(line)
    assert all(word in message for word in words), message


@pytest.mark.parametrize("content, cause", [
    (b"", "empty"),
    (b'{"cases": [{"workload": "echo"', "not valid JSON"),
    (b'{"cases": [{"workload": "echo", "conections": 4}]}', "unknown key 'conections'"),
    (b'{"cases": [{"workload": "echo", "connections": 0}]}', "connections: '0' is out of range"),
    (b'{"cases": [{"workload": "echo", "rate": -5}]}', "rate: '-5' is out of range"),
    (b'{"cases": [{"workload": "echo", "backend": "kqueue"}]}', "unknown back end 'kqueue'"),
    (b'{"workload": "echo", "size": 1, "size": 2}', "'size' is given twice"),
    (b'{"servers": [{"name": "a", "command": "a {port}", "workloads": ["echo"]}]}', "list of arguments"),
    ('{"workload": "echo"}'.encode("utf-16"), "save it as UTF-8"),
    (b"[" * 100_000, "nesting"),
    (b'{"workload": "echo"}' + b" " * (1 << 20), "limit of 1MiB"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_suite_file(cli, content, cause):
    (cli.folder / "bad.json").write_bytes(content)
    message = cli.refusal("run --suite bad.json")
    assert "bad.json" in message and cause in message, message


def test_a_suite_saved_on_windows_reads_the_same(cli):
    text = '// mine\n{"workload": "echo",\n "backend": "epoll", "size": [64, "4 KiB"]}\n'
    (cli.folder / "plain.json").write_bytes(text.encode())
    (cli.folder / "windows.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    plain = cli("run --suite plain.json --dry-run").stdout
    assert "size=4KiB" in plain and cli("run --suite windows.json --dry-run").stdout == plain


def test_a_bad_report(cli):
    good = cli.report(f"run spawn --backend epoll {BRIEF}")
    text = json.dumps(good)
    for content, cause in [(text[:len(text) // 2], "not valid JSON"),
                           (json.dumps({**good, "version": 2}), "newer unpark"),
                           (json.dumps({**good, "version": "1"}), "version: expected a number"),
                           (json.dumps({**good, "format": "other"}), "not an unpark report")]:
        (cli.folder / "bad.json").write_text(content)
        for line in ("show bad.json", "compare report.json bad.json", "run --suite bad.json"):
            message = cli.refusal(line)
            assert "bad.json" in message and cause in message, message
    good["cases"][0]["rounds"][0]["completed"] = -1
    assert "rounds: item 1: completed: expected a count, not -1" in cli.refusal("show " + cli.write("bad.json", good))
    with open(cli.folder / "huge.json", "wb") as huge:
        huge.truncate(1 << 30)
    assert "limit of 256MiB" in cli.refusal("show huge.json")


def test_labels_stay_text(cli):
    names = ["<script>", "$x$", "a|b", "=1+1", "서버", 'say "hi"', "\x1b[2J"]
    suite = {"servers": [mock("none", name) for name in names], "backend": names}
    report = cli.report(f"run --suite {cli.write('suite.json', suite)} --connections 1 {BRIEF}")
    assert [case["backend"] for case in report["cases"]] == names

    table = cli("show report.json").stdout
    assert "\x1b" not in table and all(name in table for name in names[:-1])
    markdown = cli("show report.json --format markdown").stdout
    assert all(text in markdown for text in ["&lt;script&gt;", r"\$x\$", r"a\|b", "서버"]) and "<" not in markdown
    rows = list(csv.DictReader(io.StringIO(cli("show report.json --format csv").stdout)))
    assert [row["backend"] for row in rows] == ["<script>", "$x$", "a|b", "'=1+1", "서버", 'say "hi"', "[2J"]
    assert float(rows[0]["ops_per_second"]) == pytest.approx(report["cases"][0]["metrics"]["ops_per_second"]["median"])
