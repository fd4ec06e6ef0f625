import re

from docs import make_reference
from tests.plant import REPOSITORY

PAGES = [
    *REPOSITORY.glob("*.md"),
    *REPOSITORY.glob("docs/*.md"),
    *REPOSITORY.glob("examples/*/*.md"),
]


def test_the_reference_is_up_to_date():
    assert make_reference.PAGE.read_text("utf-8") == make_reference.page(), "run: make reference"


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    ]
    assert [link for link in links if not link.exists()] == []
    assert set(REPOSITORY.glob("docs/*.md")) <= {link.resolve() for link in links}
