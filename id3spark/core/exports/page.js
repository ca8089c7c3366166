"use strict";
// Names and values reach the page only through textContent, so none is ever read as markup.

const FIRST_ROWS = 32; // The page opens with about this many nodes unfolded.
const BRANCHES_AT_A_TIME = 200;
const ROWS_AT_A_TIME = 2000;
const DEEPEST_INDENT = 16;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = data.nodes;
const number = (count) => count.toLocaleString("en-US");
const childCount = (node) => nodes.firstChild[node + 1] - nodes.firstChild[node];

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

function addClass(parent, position) {
  const [name, colour] = data.classes[position];
  add(parent, "span", "class", name).style.setProperty("--colour", colour);
}

function addSegment(bar, share, colour) {
  const segment = add(bar, "span");
  Object.assign(segment.style, { width: `${share * 100}%`, background: colour });
  return segment;
}

function addNode(parent, node, depth) {
  const folds = childCount(node) > 0;
  const holder = folds ? add(parent, "details") : parent;
  const row = add(holder, folds ? "summary" : "div", nodes.splits[node] && !folds ? "row cut" : "row");
  add(row, "span", "condition", node ? nodes.conditions[nodes.condition[node]] : "All rows").dataset.depth = depth;
  addClass(add(row, "span", "prediction"), nodes.predicted[node]);
  add(row, "span", "number", nodes.confidences[nodes.confidence[node]]);
  add(row, "span", "number", number(nodes.rows[node]));
  const bar = add(row, "span", "shares bar");
  for (let at = nodes.firstShare[node]; at < nodes.firstShare[node + 1]; at++) {
    const [name, colour] = data.classes[nodes.shareClass[at]];
    addSegment(bar, nodes.sharePerMille[at] / 1000, colour).title = `${name}: ${nodes.sharePerMille[at] / 10}%`;
  }
  if (folds) {
    Object.assign(holder.dataset, { node, depth });
    row.onclick = () => fill(holder);
  }
}

// Draws a node's branches, the first time that they are needed.
function fill(details) {
  if (details.childElementCount > 1) return;
  const [node, depth] = [Number(details.dataset.node), Number(details.dataset.depth)];
  const branches = add(details, "div", depth < DEEPEST_INDENT ? "branches" : "branches deep");
  addBranches(branches, nodes.firstChild[node], nodes.firstChild[node + 1], depth + 1);
}

function addBranches(branches, first, end, depth) {
  const stop = Math.min(first + BRANCHES_AT_A_TIME, end);
  for (let child = first; child < stop; child++) addNode(branches, child, depth);
  if (stop === end) return;
  const more = add(branches, "button", "more", `More branches (${number(end - stop)} left)`);
  more.onclick = () => {
    more.remove();
    addBranches(branches, stop, end, depth);
  };
}

const branchRows = (details) => Math.min(childCount(Number(details.dataset.node)), BRANCHES_AT_A_TIME);
const foldedInView = () =>
  [...document.querySelectorAll("details:not([open])")].filter((d) => !d.parentNode.closest("details:not([open])"));

function unfold(details) {
  fill(details);
  details.open = true;
}

function unfoldLevel() {
  let room = ROWS_AT_A_TIME;
  for (const details of foldedInView()) if ((room -= branchRows(details)) >= 0) unfold(details);
}

// The first view spends its rows on the nodes that most of the training rows pass through.
function unfoldLargest() {
  const rowsOf = (details) => nodes.rows[details.dataset.node];
  for (let room = FIRST_ROWS; ; ) {
    const fitting = foldedInView().filter((details) => branchRows(details) <= room || details.dataset.node === "0");
    if (!fitting.length) return;
    const largest = fitting.reduce((a, b) => (rowsOf(b) > rowsOf(a) ? b : a));
    room -= branchRows(largest);
    unfold(largest);
  }
}

function showRules() {
  const rules = data.rules[byId("class").selectedIndex];
  byId("rules").replaceChildren();
  for (const [conditions, predicted, rows, confidence, lift] of rules) {
    const row = add(byId("rules"), "tr");
    const cell = add(row, "td", "", conditions.length ? "" : "All rows");
    conditions.forEach((condition, index) => {
      if (index) add(cell, "span", "and", " and ");
      add(cell, "span", "part", condition);
    });
    addClass(add(row, "td"), predicted);
    for (const figure of [number(rows), confidence, lift]) add(row, "td", "", figure);
  }
  if (!rules.length) add(add(byId("rules"), "tr"), "td", "", "No rule predicts this class.");
}

function addFigure(parent, name, value) {
  const figure = add(parent, "div", "figure");
  add(figure, "span", "", name);
  add(figure, "b", "", value);
}

for (const id of ["label", "about", "note"]) byId(id).textContent = data[id];
for (const id of ["metrics", "importances"]) byId(id).parentNode.hidden = !data[id].length;
for (const [name, value] of data.metrics) addFigure(byId("metrics"), name, value);
for (const [name, share, text] of data.importances) {
  addFigure(byId("importances"), name, text);
  addSegment(add(byId("importances"), "div", "bar"), share, "var(--quiet)");
}
add(byId("class"), "option", "", "Every class");
data.classes.slice(0, data.rules.length - 1).forEach(([name], position) => {
  addClass(byId("legend"), position);
  add(byId("class"), "option", "", name);
});
byId("class").onchange = showRules;
byId("unfold").onclick = unfoldLevel;
byId("fold").onclick = () => document.querySelectorAll("details details").forEach((d) => (d.open = false));
showRules();
addNode(byId("tree"), 0, 0);
unfoldLargest();
