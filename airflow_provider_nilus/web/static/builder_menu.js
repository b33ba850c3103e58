// A small menu beside a button or a connector.

import { element } from "./dom.js";

const menu = document.querySelector("#menu");
let opener;

/** An item is `{label, run}`, with a task's `kind` if it has one. */
export function openMenu(anchor, title, items) {
  const entry = ({ label, run, kind }) => {
    const onclick = () => {
      close();
      run();
    };
    return element(
      "button",
      { class: "plain", role: "menuitem", "data-kind": kind, onclick },
      label,
    );
  };
  opener = anchor;
  menu.ariaLabel = title;
  menu.replaceChildren(element("p", { class: "muted small" }, title), ...items.map(entry));
  menu.showPopover();
  const { left, bottom } = anchor.getBoundingClientRect();
  menu.style.left = `${Math.max(8, Math.min(left, innerWidth - menu.offsetWidth - 8))}px`;
  menu.style.top = `${Math.min(bottom + 4, innerHeight - menu.offsetHeight - 8)}px`;
  menu.querySelector("button").focus();
}

function close() {
  menu.hidePopover();
  opener.focus({ preventScroll: true });
}

menu.addEventListener("keydown", (event) => {
  const entries = [...menu.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) entries.at((entries.indexOf(event.target) + step) % entries.length).focus();
  else if (event.key === "Escape" || event.key === "Tab") close();
  else return;
  event.preventDefault();
  event.stopPropagation();
});
