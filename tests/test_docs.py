import re

from scripts.update_help import PAGE, updated_page
from tests.support import ROOT


def test_the_help_in_the_docs_is_current():
    # Python versions wrap a usage line differently.
    assert PAGE.read_text(encoding="utf-8").split() == updated_page().split()


def test_links_and_named_files_exist():
    for page in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]:
        text = page.read_text(encoding="utf-8")
        for link in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
        for name in re.findall(r"`(\w+/[\w/]+\.py)`", text):
            assert (ROOT / name).exists() or (ROOT / "rag" / name).exists(), f"{page.name}: {name}"
