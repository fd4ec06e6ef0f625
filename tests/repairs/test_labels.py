"""From the words of work orders to action labels."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridvitals import UserError
from warehouse.repairs.labels import Labeller, Wording


def labels(usual, *others):
    labeller = Labeller([Wording(usual, None, 10), *(Wording(text, None, 1) for text in others)])
    return [list(labeller.label(text)) for text in others]


@pytest.mark.parametrize(
    "other",
    [
        "REPLACE LEFT GENERATOR BEARING.",
        "replaced  left generator bearings",
        "Change out L/H gen brg",
        "Worn bearing on left generator replaced",
        "replaced left genrator bearings",
        "Replace left generator baering",
    ],
)
def test_spellings_of_one_action_take_the_usual_one(other):
    usual = "Replace left generator bearing"
    assert labels(usual, other) == [[usual]]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Replace generator 1 fan", "Replace generator 2 fan"),
        ("Replace blade A bearing", "Replace blade B bearing"),
        ("Replace left brake", "Replace right brake"),
        ("Replace pump", "Repair pump"),
        ("Replace brush", "Replace bush"),
        ("Replace oil filter", "Replace oil filler"),
        ("Replace pump motor", "Replace motor pump"),
        ("comp1", "comp2"),
        ("更换齿轮箱", "更换发电机"),
    ],
)
def test_different_actions_stay_apart(one, other):
    assert labels(one, other) == [[other]]


def test_a_list_of_actions_is_split_but_a_list_of_parts_is_not():
    assert labels("Reset converter", "Replace pump; reset converter", "Replace nut and bolt") == [
        ["Replace pump", "Reset converter"],
        ["Replace nut and bolt"],
    ]


_WORDS = st.sampled_from(["replace", "pump", "pmup", "and", "of", "1", ";", "to", "é", "the", "?"])
_TEXTS = st.lists(_WORDS, min_size=1, max_size=5).map(" ".join) | st.text(min_size=1, max_size=9)


@given(st.lists(st.tuples(_TEXTS.filter(str.strip), st.integers(0, 5)), min_size=1, max_size=12))
def test_any_text_has_a_label_whatever_the_order_of_the_log(counted):
    wordings = [Wording(text, None, orders) for text, orders in counted]
    one, other = Labeller(wordings), Labeller(wordings[::-1])
    for text, _ in counted:
        assert one.label(text) == other.label(text)
        assert one.label(text) and all(one.label(text))


ORDERS = """
    asset_id,ts,action,component,is_planned
    A,2024-01-01,Replace seal,,
    A,2024-01-02,Replace seal,,
    A,2024-01-03,replaced seals,,
    A,2024-01-04,Sorted the drip,,
    A,2024-01-05,SORTED THE DRIP!,,
    A,2024-01-06,Big job,,
    A,2024-01-07,Site visit,,
    A,2024-01-08,Annual inspection,,
    A,2024-01-09,Annual inspection,,false
    A,2024-01-10,Replaced,gearbox,true
    A,2024-01-11,Replaced,generator,
    """
DONE = "SELECT day(ts), action, is_planned FROM repair_actions ORDER BY ALL"


def test_the_users_mapping_overrides_merges_splits_and_drops(plant):
    plant.write("repairs.csv", ORDERS)
    mapping = plant.root / "action_mapping.csv"
    mapping.write_text(
        "Text;Action\nsorted the drip;Replace seal\nBig job;Lift pump\nBig job;Paint\nSite visit;\n"
    )
    plant.build("repair_actions")
    assert plant.query(DONE) == [
        *((day, "Replace seal", False) for day in range(1, 6)),
        (6, "Lift pump", False),
        (6, "Paint", False),
        (8, "Annual inspection", True),
        (9, "Annual inspection", False),
        (10, "Replaced (gearbox)", True),
        (11, "Replaced (generator)", False),
    ]

    mapping.write_text("text,action\nBig job,Paint\n,Lift pump\n")
    with pytest.raises(UserError, match=r"action_mapping\.csv: line 3: the text is empty"):
        plant.build("repair_actions")
    mapping.write_text("text,acton\nBig job,Paint\n")
    with pytest.raises(UserError, match=r'no column "action"\. Did you mean "acton"'):
        plant.build("repair_actions")

    mapping.unlink()
    plant.build("repair_actions")
    assert (7, "Site visit", False) in plant.query(DONE)
    with pytest.raises(UserError, match=r"no file labels\.xlsx"):
        plant.write("gridvitals.toml", '[repairs]\nmapping = "labels.xlsx"').build("repair_actions")
