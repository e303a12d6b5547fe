"""Every block of the manual is run or read by the product, and every link leads somewhere."""

from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from manual import INSTALL, TEST_COMMAND, Reader, anchors, blocks, links, missing_tools

from conftest import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md"))]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def labels(picture):
    """Its text alone, since another Graphviz may place things differently."""
    return sorted(ElementTree.parse(picture).getroot().itertext())


@each([page for page in PAGES if blocks(page)])
def test_blocks_work_as_shown(page, cli, monkeypatch):
    # On a busy machine these extras could be left out.
    monkeypatch.setattr("uhaverify.ties.beyond._PROCESSOR_SECONDS", 30)
    monkeypatch.setattr("uhaverify.questions.margin._QUICK_SECONDS", 30)
    reader, missing = Reader(cli), set()
    for block in blocks(page):
        if tools := missing_tools(block):
            missing |= tools
            continue
        try:
            reader.follow(block)
        except Exception as error:
            error.add_note(f"in the block at {page}:{block.map[0] + 1}")
            raise
    for drawn in Path().glob("*.svg"):
        if f"images/{drawn}" in links(page):
            assert labels(drawn) == labels(page.parent / "images" / drawn), drawn
    if missing:
        pytest.skip(f"all blocks passed but those that need {', '.join(sorted(missing))}")


@each([*PAGES, ROOT / "encodings/README.md"])
def test_links_lead_somewhere(page):
    for link in links(page):
        if not link.startswith("https://"):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_installs_and_tests_as_ci_does():
    install, test = (block.content for block in blocks(ROOT / "README.md") if block.info == "sh")
    assert install.startswith(f"{INSTALL} && ") and test == f"{TEST_COMMAND}\n"


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= {*links(ROOT / "README.md")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```\nuhaverify languages\n```", "nothing runs"),
        ("```text\nuhaverify languages\n```", "nothing runs"),
        ("    uhaverify languages", "nothing runs"),
        ("```console\n$ uhaverify run re:a a\naccepted  …\n```", "uhaverify run"),
        ("```pycon\n>>> 1\n2\n```", "failed"),
        ("```sh\necho first && false && true\ntrue\n```", "first"),
        ("```sh\npython3 -m venv env\n```", "otherwise than CI"),
        ("```ltl\nP (a\n```", "block.ltl"),
    ],
)
def test_a_wrong_block_fails(cli, checkout, text, cause):
    (page := checkout / "page.md").write_text(text)
    (block,) = blocks(page)
    with pytest.raises(Exception, match=cause):
        Reader(cli).follow(block)
