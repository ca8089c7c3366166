"""A tree drawn by Graphviz."""

import textwrap
from typing import Any

from id3spark.core.errors import ID3Error
from id3spark.core.exports.figures import colour, hidden_note, outcomes
from id3spark.core.exports.walking import branch_forms, depth_limit, nodes_within
from id3spark.core.model.conditions import in_words
from id3spark.core.model.parts import TreeParts

_PAGEFUL = 100
_LINE = 40
_FONT = {"fontname": "Helvetica", "fontsize": "11"}


def to_dot(tree: TreeParts, max_depth: int | None = None) -> str:
    """Graphviz source, down to `max_depth` or else as deep as fits a page."""
    return str(_graph(tree, max_depth).source)


def to_svg(tree: TreeParts, max_depth: int | None = None) -> str:
    """`to_dot`, laid out by the `dot` program."""
    import graphviz

    try:
        return str(_graph(tree, max_depth).pipe(format="svg", encoding="utf-8", quiet=True))
    except graphviz.ExecutableNotFound:
        raise ID3Error(
            "SVG needs Graphviz's dot program, which is not on PATH. Install it (apt install graphviz, "
            "brew install graphviz), or use the html export, which needs nothing."
        ) from None
    except graphviz.CalledProcessError as error:
        said = " ".join(str(error.stderr or "").split())[:200] or f"exit status {error.returncode}"
        raise ID3Error(f"Graphviz could not draw the tree ({said}). Ask for a smaller depth.") from None


def _graph(tree: TreeParts, max_depth: int | None) -> Any:
    import graphviz  # Every Spark task imports this module, and none draws.

    def label(*lines: str) -> Any:
        """Graphviz gives a meaning to backslashes, to &entities; and to <...> around a label."""
        wrapped = (part for line in lines for part in textwrap.wrap(line, _LINE, break_on_hyphens=False))
        return graphviz.nohtml("\\n".join(graphviz.escape(part.replace("&", "&amp;")) for part in wrapped))

    limit = depth_limit(tree, max_depth, _PAGEFUL)
    count = nodes_within(tree, limit)
    graph = graphviz.Digraph(
        "tree",
        graph_attr={"rankdir": "LR", "nodesep": "0.15", "labelloc": "t", **_FONT},
        node_attr={"shape": "box", "style": "rounded,filled", "color": "#6b7785", **_FONT},
        edge_attr={"color": "#6b7785", "arrowsize": "0.7", **_FONT},
    )
    graph.attr(label=label(in_words(tree.label.name), hidden_note(tree, count)))
    tests = branch_forms(tree, count, lambda condition: label(condition.test()), None)
    for node, (prediction, support) in enumerate(outcomes(tree, count)):
        tint = colour(int(tree.predicted[node])) + "40"
        if tree.is_leaf(node):
            graph.node(str(node), label(prediction, support), fillcolor=tint)
        elif tree.node_depths[node] == limit:
            graph.node(str(node), label(f"{prediction} ...", support), fillcolor=tint, style="dashed,filled")
        else:
            name = in_words(tree.features[tree.nodes.feature[node]].name)
            graph.node(str(node), label(name, f"{prediction} ({support})"), fillcolor="white")
        if node:
            graph.edge(str(tree.nodes.parent[node]), str(node), tests[node])
    return graph
