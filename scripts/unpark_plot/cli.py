"""The command line of scripts/plot, which is installed as unpark-plot."""

import argparse
import sys
import tempfile
from pathlib import Path

from . import gallery, page, report, units

EXAMPLES = """examples:
  %(prog)s report.json --out plots
  %(prog)s before.json after.json --out plots    both reports in the same charts
"""
OWN_PAGE_MARK = b'<meta name="generator" content="unpark-plot">'


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Draws unpark reports as SVG and PNG charts, and as one self-contained index.html.",
        epilog=EXAMPLES, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reports", nargs="+", type=Path, metavar="REPORT", help="a report from `unpark run`")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write to")
    parser.add_argument("--max-charts", type=int, default=gallery.DEFAULT_MAX_CHARTS, metavar="N",
                        help="draw at most this many; the tables always hold every case (default: %(default)s)")
    parser.add_argument("--force", action="store_true", help="replace an index.html that something else wrote")
    arguments = parser.parse_args()
    if arguments.max_charts < 0:
        parser.error("--max-charts must not be negative")
    return arguments


def plot(arguments: argparse.Namespace) -> str:
    index: Path = arguments.out / "index.html"
    if index.exists() and not arguments.force and OWN_PAGE_MARK not in index.read_bytes():
        raise report.BadInput(f"{index} is not a page of unpark's; choose another --out, or replace it with --force")
    reports = report.load(arguments.reports)
    sections = gallery.sections_of(reports, arguments.max_charts)
    pictures = [picture for section in sections for picture in section.pictures]

    # Files move into place once all are whole, so a full disk or an interrupt spoils no earlier result.
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".plot-", dir=arguments.out) as scratch:
        gallery.draw(pictures, Path(scratch))
        Path(scratch, index.name).write_text(page.render(reports, sections), encoding="utf-8")
        for file in Path(scratch).iterdir():
            file.replace(arguments.out / file.name)

    left_out = sum(section.left_out for section in sections)
    return (f"Wrote {index}, and {len(pictures)} charts beside it as SVG and PNG."
            + (f" {left_out} more were not drawn; --max-charts raises the limit." if left_out else ""))


def main() -> int:
    arguments = parse_arguments()
    try:
        print(units.text(plot(arguments)))
        return 0
    except report.BadInput as error:
        cause = str(error)
    except OSError as error:
        cause = f"cannot write to {arguments.out}: {error.strerror}"
    except KeyboardInterrupt:
        return 130
    print(f"{Path(sys.argv[0]).name}: {units.text(cause)}", file=sys.stderr)
    return 2
