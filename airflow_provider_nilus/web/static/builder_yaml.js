// The YAML pane: a plain text area over a coloured copy that carries line numbers and problems.

import { element } from "./dom.js";

const [pane, area, copy] = ["#yaml", "#yaml textarea", "#yaml .lines"].map((selector) =>
  document.querySelector(selector),
);
// For colour only; the server alone reads the YAML.
const PARTS = /^(\s*(?:- +)*)([\w.-]+(?=:(?:\s|$)))?(.*?)((?:(?<!\S)#[^"']*)|(?<=^\s*)#.*)?$/s;
const LONGEST_COLOURED = 400;

function coloured(text) {
  if (text.length > LONGEST_COLOURED) return element("div", {}, text);
  const [, indent, key, rest, comment] = text.match(PARTS);
  const parts = [key && element("b", {}, key), rest, comment && element("i", {}, comment)];
  return element("div", {}, indent, parts);
}

/** How many items two lists share at their start, and then at their end. */
function shared(before, after) {
  const most = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < most && before[start] === after[start]) start++;
  while (end < most - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  return [start, end];
}

/** Gives the lines that are new. */
function paint() {
  const [rows, lines] = [[...copy.children], area.value.split("\n")];
  const [start, end] = shared(
    rows.map((row) => row.textContent),
    lines,
  );
  for (const row of rows.slice(start, rows.length - end)) row.remove();
  const fresh = lines.slice(start, lines.length - end).map(coloured);
  for (const row of fresh) copy.insertBefore(row, rows[rows.length - end] ?? null);
  return fresh;
}

function scrollTo(row) {
  const offset = row.offsetTop - pane.scrollTop;
  if (offset < 0 || offset > pane.clientHeight - 60) pane.scrollTo(0, row.offsetTop - 24);
}

function indentNewLine(event) {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  const line = area.value.slice(0, area.selectionStart).split("\n").at(-1);
  const depth = line.match(/^ *(- +)?/)[0].length + (/:( [|>]-?)?$/.test(line) ? 2 : 0);
  document.execCommand("insertText", false, `\n${" ".repeat(depth)}`); // it keeps the caret in view
}

export function followDraft(draft) {
  area.value = draft.text;
  paint();
  area.addEventListener("keydown", indentNewLine);
  area.addEventListener("input", () => {
    paint();
    draft.write(area.value, area);
  });
  draft.addEventListener("change", () => {
    if (area.value === draft.text) return;
    const [, end] = shared(area.value, draft.text);
    area.value = draft.text;
    area.setSelectionRange(draft.text.length - end, draft.text.length - end);
    const fresh = paint();
    for (const row of fresh) row.classList.add("fresh");
    if (fresh.length) scrollTo(fresh[0]);
  });
}

export function markProblems(problems) {
  for (const row of copy.querySelectorAll("[data-severity]")) delete row.dataset.severity;
  for (const { line, severity } of problems) {
    const row = copy.children[line - 1];
    if (row && row.dataset.severity !== "error") row.dataset.severity = severity;
  }
}

export function revealLine(line) {
  if (copy.children[line - 1]) scrollTo(copy.children[line - 1]);
}

export function editAt(line, column) {
  const above = area.value.split("\n").slice(0, line - 1);
  const offset = above.reduce((sum, text) => sum + text.length + 1, column - 1);
  area.setSelectionRange(offset, offset);
  area.focus({ preventScroll: true });
  revealLine(line);
}
