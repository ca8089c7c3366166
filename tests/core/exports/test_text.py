import subprocess
import sys

import pytest

from id3spark import ID3Error
from id3spark.core.exports.figures import percent


def test_weather(weather):
    assert weather.to_text().splitlines() == [
        "play (14 rows)",
        "|- outlook = overcast: yes (4 rows, 100%)",
        "|- outlook = rain",
        "|  |- windy = false: yes (3 rows, 100%)",
        "|  `- windy = true: no (2 rows, 100%)",
        "`- outlook = sunny",
        "   |- humidity = high: no (3 rows, 100%)",
        "   `- humidity = normal: yes (2 rows, 100%)",
    ]


def test_a_cut_says_what_it_hides(weather):
    assert weather.to_text(1).splitlines()[2:] == [
        "|- outlook = rain: yes (5 rows, 60%) ...",
        "`- outlook = sunny: no (5 rows, 60%) ...",
        "... 4 more nodes lie below depth 1; the tree's depth is 2.",
    ]
    assert weather.to_text(0).splitlines()[0] == "play: yes (14 rows, 64%) ..."
    assert weather.to_text(9) == weather.to_text()


def test_a_large_tree_is_cut_unless_a_depth_is_given(deep):
    assert len(deep.to_text().splitlines()) <= 201
    assert len(deep.to_text(deep.depth).splitlines()) == deep.node_count


def test_one_leaf(one_leaf):
    assert one_leaf.to_text() == "label: yes (4 rows, 100%)"


def test_awkward_values_keep_to_one_line_each(awkward):
    lines = awkward.to_text().splitlines()
    assert len(set(lines)) == len(lines) == awkward.node_count
    for shown in ("= 晴天 😀:", '= "null":', " is null:", '= "":', '= "tab\\t晴\\r\\u0000\\u2028":'):
        assert sum(shown in line for line in lines) == 1


@pytest.mark.parametrize("depth", [-1, 1.5, "2", True])
def test_a_bad_depth_is_refused(weather, depth):
    with pytest.raises(ID3Error, match=r"max_depth is .* whole number"):
        weather.to_text(depth)


def test_only_certainty_reads_as_certain():
    assert list(map(percent, [0, 0.001, 0.5, 0.994, 0.999, 1])) == ["0%", "<1%", "50%", "99%", ">99%", "100%"]


def test_importing_the_tree_loads_no_heavy_library():
    heavy = "{'pandas', 'graphviz', 'pyspark'}"
    script = f"import sys; from id3spark import Tree; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
