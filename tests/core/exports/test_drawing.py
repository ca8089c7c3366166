import os
import shutil
from xml.etree import ElementTree

import pytest

from id3spark import ID3Error
from id3spark.core.model.conditions import in_words

needs_dot = pytest.mark.skipif(
    not (shutil.which("dot") or os.getenv("CI")), reason="Graphviz is not installed"
)


def drawn(svg, kind):
    """The lines of text of each node, edge or graph, by its title."""
    groups = ElementTree.fromstring(svg).iterfind(f".//{{*}}g[@class='{kind}']")
    return {group.findtext("{*}title"): [text.text for text in group.findall("{*}text")] for group in groups}


@needs_dot
def test_weather_cut_at_a_depth(weather):
    svg = weather.to_svg(1)
    assert drawn(svg, "node") == {
        "0": ["outlook", "yes (14 rows, 64%)"],
        "1": ["yes", "4 rows, 100%"],
        "2": ["yes ...", "5 rows, 60%"],
        "3": ["no ...", "5 rows, 60%"],
    }
    assert drawn(svg, "edge") == {"0->1": ["= overcast"], "0->2": ["= rain"], "0->3": ["= sunny"]}
    assert "4 more nodes lie below depth 1" in drawn(svg, "graph")["tree"][1]


@needs_dot
def test_awkward_values_are_drawn_as_they_are(awkward):
    def unwrapped(lines):
        return "".join("".join(lines).split())

    svg = awkward.to_svg()
    nodes, edges = drawn(svg, "node"), drawn(svg, "edge")
    assert unwrapped(nodes["0"]).startswith(unwrapped(in_words(awkward.features[0].name)))
    for node in awkward.children(0):
        assert unwrapped(edges[f"0->{node}"]) == unwrapped(awkward.condition(node).test())
        assert unwrapped(nodes[str(node)][:-1]) == unwrapped(
            in_words(awkward.classes[awkward.predicted[node]])
        )


def test_a_large_tree_is_cut_unless_a_depth_is_given(deep):
    assert deep.to_dot().count(" -> ") < 100
    assert deep.to_dot(deep.depth).count(" -> ") == deep.node_count - 1


def test_only_svg_needs_the_dot_program(weather, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert weather.to_dot().startswith("digraph")
    with pytest.raises(ID3Error, match=r"dot program.*apt install graphviz"):
        weather.to_svg()
