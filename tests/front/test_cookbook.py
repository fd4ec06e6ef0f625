import re

import polars as pl
import pytest

from tests.plant import REPOSITORY

PAGE = (REPOSITORY / "docs" / "cookbook.md").read_text("utf-8")
RECIPES = re.findall(r"(?ms)^### ([^\n]+).*?^```(\w+)\n(.*?)^```", PAGE)


@pytest.fixture(scope="module")
def answers(demo):
    """Each recipe's result, from running the page's Python in order, as a reader would."""
    found, names = {}, {}
    titles = {code: title for title, _, code in RECIPES}
    for language, code in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGE):
        if language == "sql":
            found[titles[code]] = demo.frame(code)
        else:
            exec(code.replace('"demo"', repr(str(demo.root))), names)
            found[titles.get(code)] = names.pop("answer", None)
    return found


def answer(answers, words):
    [found] = [rows for title, rows in answers.items() if title and words in title]
    return found


@pytest.mark.parametrize("title", [title for title, _, _ in RECIPES])
def test_each_recipe_has_an_answer(answers, title):
    assert len(answers[title]) > 0


def test_the_answers_agree_with_the_simulated_story(answers, demo):
    assert len(RECIPES) >= 12
    assert answer(answers, "pulling")["tag"][0] == "cover_water_level"
    assert answer(answers, "How long")["asset_id"][0] == "HYD-01"
    assert answer(answers, "behind the floods")["description"][0].lower() == "grid voltage dip"
    assert answer(answers, "bearing")["degrees_above_expected"].abs().max() < 2
    expected = answer(answers, "each type").select(pl.col("expected").sum()).item()
    assert expected == pytest.approx(demo.value("SELECT sum(probability) FROM defect_risk"))
