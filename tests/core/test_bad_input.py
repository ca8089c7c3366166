import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from id3spark import ID3Error, fit_local
from tests.support.tables import weather

WEATHER = weather().rename(columns={"play": "label"})
MANY = pd.DataFrame({"x": np.arange(30_000).astype(str), "label": np.arange(30_000) % 2})


@pytest.mark.parametrize(
    ("frame", "params", "message"),
    [
        (WEATHER[:0], {}, "There are no rows"),
        (WEATHER, {"labelCol": "lable"}, "no column 'lable'.*Did you mean 'label'"),
        (WEATHER, {"excludeCols": ["windie"]}, "Did you mean 'windy'"),
        (WEATHER[["label"]], {}, "no column to test"),
        (WEATHER, {"featureCols": ["outlook", "label"]}, "two roles"),
        (WEATHER.rename(columns={"windy": "outlook"}), {}, "2 columns named 'outlook'"),
        (WEATHER.assign(tags=[[1]] * 14), {"featureCols": ["tags"]}, "'tags' is list.*cannot test"),
        (WEATHER.assign(odd=[1, "a"] * 7), {}, "'odd' does not hold values of one type"),
        (WEATHER.assign(label=["a", None] * 7), {}, "label 'label' is null"),
        (WEATHER.assign(label=[0.5, 1] * 7), {}, "fractions"),
        (WEATHER.assign(w=[1, np.nan] * 7), {"weightCol": "w"}, "'w' is null or NaN"),
        (WEATHER.assign(w=[1, -2] * 7), {"weightCol": "w"}, "'w' is -2"),
        (WEATHER.assign(w=[1, np.inf] * 7), {"weightCol": "w"}, "'w' is inf"),
        (WEATHER.assign(w=0.5), {"weightCol": "w", "weightKind": "counts"}, "a whole number"),
        (WEATHER.assign(w=0), {"weightCol": "w"}, "no rows with a weight above zero"),
        (WEATHER, {"numericCols": ["outlook"]}, "holds 'sunny', which cannot be read as double"),
        (WEATHER, {"numericCols": ["windy"], "categoricalCols": ["windy"]}, "Keep it in one"),
        (WEATHER, {"maxdepth": 3}, "no param 'maxdepth'. Did you mean 'maxDepth'"),
        (WEATHER, {"maxDepth": -1}, "maxDepth is -1. Set it to a whole number from 0 up"),
        (WEATHER, {"maxDepth": 2.5}, "whole number"),
        (WEATHER, {"minInfoGain": float("nan")}, "minInfoGain is nan"),
        (WEATHER, {"pruning": "yes"}, "one of 'evidence', 'none'"),
        (WEATHER, {"featureCols": "outlook"}, "a list of column names"),
        (WEATHER, {"threshold": 0.3}, "without positiveLabel"),
        (WEATHER, {"positiveLabel": "Yes"}, "'Yes' is not a class of 'label'. Choose from 'no', 'yes'"),
        (WEATHER, {"maxCategories": 2}, r"'outlook' has 3 values, over maxCategories \(2\)"),
        (MANY, {"categoricalCols": ["x"], "maxCategories": 20_000}, "over maxCategories"),
        (MANY, {"labelCol": "x"}, r"has about \d\d,000 values, over maxClasses \(1,000\)"),
        ([[1, 2]], {}, "Expected a pandas DataFrame or an Arrow table"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(frame, params, message):
    with pytest.raises(ID3Error, match=message) as raised:
        fit_local(frame, **params)
    assert "\n" not in str(raised.value)


def test_columns_that_are_not_read_may_hold_anything():
    frame = WEATHER.assign(odd=[1, "a"] * 7, prediction=WEATHER.label)
    assert fit_local(frame, excludeCols=["ODD"]).id == fit_local(WEATHER).id
    assert fit_local(frame, featureCols=["outlook", "humidity", "windy"]).id == fit_local(WEATHER).id


def test_a_table_of_identifiers_gives_one_leaf_and_says_why():
    tree = fit_local(MANY[1:])
    assert tree.to_dict() == 1
    assert "every column was left out" in str(tree.summary)


def test_the_core_never_imports_pyspark():
    script = """
import importlib, pkgutil, sys, id3spark.core
for module in pkgutil.walk_packages(id3spark.core.__path__, "id3spark.core."):
    importlib.import_module(module.name)
from id3spark import ID3Error, Tree, fit_local
print([name for name in sys.modules if name.startswith(("pyspark", "id3spark.spark", "id3spark.lake"))])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
