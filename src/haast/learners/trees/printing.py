"""A tree in the user's own names."""

from collections.abc import Iterator

from haast.core.block import Name
from haast.core.schema import Schema
from haast.learners.trees.nodes import NO_NODE, ROOT, Nodes
from haast.learners.trees.splits import EVERY_CATEGORY

_DEEPEST_INDENT = 30  # Past this, lines carry their depth as a number, so that the text stays linear in size.


def branches(nodes: Nodes, schema: Schema, node: int) -> list[tuple[str, int]]:
    """Each child of a node, with the condition that leads to it."""
    first = int(nodes.first_child[node])
    if nodes.is_leaf(node):
        return []
    if nodes.number[node] >= 0:
        name, threshold = feature_name(nodes, schema, node), f"{nodes.threshold[node]:.10g}"
        return [(f"{name} <= {threshold}", first), (f"{name} > {threshold}", first + 1)]
    name = feature_name(nodes, schema, node)
    if nodes.category[node] != EVERY_CATEGORY:
        value = schema.categories[nodes.category[node]]
        return [(f"{name} == {value!r}", first), (f"{name} != {value!r}", first + 1)]
    codes = schema.vocabularies[nodes.nominal[node]].codes
    found = [(f"{name} == {value!r}", nodes.branch(node, code)) for value, code in codes.items()]
    return [(condition, child) for condition, child in found if child != NO_NODE]


def feature_name(nodes: Nodes, schema: Schema, node: int) -> Name:
    number = nodes.number[node]
    name: Name = schema.numeric[number] if number >= 0 else schema.categorical[nodes.nominal[node]]
    return name


def lines(nodes: Nodes, schema: Schema, max_depth: int | None) -> Iterator[tuple[str, int, bool]]:
    """Walk the tree depth first. Yield each indented condition, its node, and whether the printout ends there."""
    pending = branches(nodes, schema, ROOT)[::-1] if max_depth != 0 else []
    if not pending:
        yield "all rows", ROOT, True
    while pending:
        condition, node = pending.pop()
        depth = int(nodes.depth[node])
        below = branches(nodes, schema, node) if max_depth is None or depth < max_depth else []
        indent = "|   " * min(depth - 1, _DEEPEST_INDENT) + (f"[depth {depth}] " if depth > _DEEPEST_INDENT + 1 else "")
        yield indent + condition, node, not below
        pending += below[::-1]


def importances(nodes: Nodes, schema: Schema) -> dict[Name, float]:
    """Each feature's share of the impurity that all splits removed, largest first."""
    gains = dict.fromkeys([*schema.numeric, *schema.categorical], 0.0)
    for node in nodes.tests().tolist():
        gains[feature_name(nodes, schema, node)] += float(nodes.gain[node])
    whole = sum(gains.values()) or 1.0
    return {name: gain / whole for name, gain in sorted(gains.items(), key=lambda item: -item[1])}
