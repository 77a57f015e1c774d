"""The manual's commands and examples run, page by page, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fmsam.cli.main import app
from tests.formats.synthetic import write_walk_bvh

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(console|python)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_walk_bvh("walk.bvh")
    Path("my-clips").mkdir()
    for seed in range(4):
        write_walk_bvh(f"my-clips/walk{seed}.bvh", seed=seed)
    for language, text in examples(page):
        if language == "python":
            exec(compile(text, page.name, "exec"), {"__name__": "example"})
            continue
        for line in re.findall(r"^\$ (.*)", text, re.M):
            program, *words = shlex.split(line, comments=True)
            result = CliRunner().invoke(app, words, catch_exceptions=False)
            assert (program, result.exit_code) == ("fmsam", 0), f"{line}\n{result.output}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
