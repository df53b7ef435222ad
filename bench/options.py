"""What both commands take, and what both need before they start."""

import argparse
import os
import re
import shutil

from bench.installation import BINARY


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument(
        "--only", type=re.compile, default="", metavar="REGEX", help="run only the jobs whose name matches this"
    )
    return made


def check_programs(arguments: argparse.ArgumentParser) -> None:
    if not BINARY.is_file():
        arguments.error(f"{BINARY} is missing: run `cargo build --release`, or set PINION_BINARY")
    if absent := missing("hyperfine", "git", "openssl"):
        arguments.error(f"install {absent} first")


def missing(*programs: str) -> str:
    return " and ".join(program for program in programs if not shutil.which(program))


def count(variable: str, default: int) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise SystemExit(f"{variable} must be a whole number above 0")
    return int(text)
