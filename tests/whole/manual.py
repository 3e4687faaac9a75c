"""Reads the README, the changelog, the pages under docs/ and the man page."""

import re

from harness import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
INDENTED = re.compile(r"(?<=\n\n)(?: {4}.*\n)+")
INLINE_COMMAND = re.compile(r"`((?:ibfabtop |sudo |scripts/)[^`]+)`")


def man_page():
    """Its source, with hyphens and quotes as they are printed."""
    return (ROOT / "packaging/ibfabtop.1").read_text().replace("\\-", "-").replace("\\(aq", "'")


def prose(page):
    return FENCED.sub("", page.read_text())


def fenced(page, language):
    return [text for tag, text in FENCED.findall(page.read_text()) if tag == language]


def commands_in(block):
    """One line for each command, without its comment."""
    joined = re.sub(r"(?:\\|(?<=\|))\n", " ", block)
    lines = (" ".join(re.sub(r"(^|\s)#.*", "", line).split()) for line in joined.splitlines())
    return tuple(filter(None, lines))


def command_blocks():
    """Maps each list of commands to a page that has it. Output needs a fence with a language."""
    blocks = {commands_in(block): "ibfabtop.1"
              for block in re.findall(r"^\.EX\n(.*?)^\.EE$", man_page(), re.M | re.S)}
    for page in PAGES:
        text = prose(page)
        for block in (*INDENTED.findall(text), *INLINE_COMMAND.findall(text), *fenced(page, "sh"),
                      *fenced(page, "")):
            blocks[commands_in(block)] = page.name
    return blocks


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the project, as (file, anchor)."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def table_cells(page):
    """The text of each, as a reader sees it."""
    rows = re.findall(r"^\|.*", re.sub(r"\[([^]]*)\]\([^)]*\)|`", r"\1", prose(page)), re.M)
    return [cell.strip() for row in rows for cell in row.split("|")]
