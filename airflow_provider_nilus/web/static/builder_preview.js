// What the pipeline would do: when it runs next, and what its filters keep of the catalog.

import { request } from "./actions.js";
import { element } from "./dom.js";

const PAUSE = 300;
const WHY_NONE = {
  unscanned: "This source has not been scanned yet. After its first run, what the filters keep shows here.",
  invalid: "What the filters keep shows here once the source and its filters are valid.",
  too_slow: "These filters take too long to preview. Simplify their patterns.",
};
const muted = (text) => element("p", { class: "muted" }, text);

export function drawNextRuns({ next_runs: runs, timezone, valid }) {
  if (!runs.length) return [muted(valid ? "It runs only when triggered." : "Next runs show once the file is valid.")];
  const clock = new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeStyle: "short", timeZone: timezone });
  const items = runs.map((run) => element("li", {}, clock.format(new Date(run))));
  return [element("b", {}, `Next runs, in ${timezone}`), element("ul", {}, items)];
}

export function drawScope(preview) {
  if (preview.state !== "ready") return [muted(preview.failure ?? WHY_NONE[preview.state])];
  const level = (noun) => {
    const { kept, total, kept_names: keptNames, dropped_names: droppedNames } = preview[noun];
    const more = total - keptNames.length - droppedNames.length;
    return [
      element("b", {}, `${kept.toLocaleString("en")} of ${total.toLocaleString("en")} ${noun} kept`),
      element(
        "div",
        { class: "row" },
        keptNames.map((name) => element("span", { class: "badge good" }, name)),
        droppedNames.map((name) => element("s", { class: "badge" }, name)),
        more > 0 && element("span", { class: "muted" }, `and ${more.toLocaleString("en")} more`),
      ),
    ];
  };
  const note = preview.partial ? "Of a part of the catalog only." : "Of what has been catalogued so far.";
  return [...["databases", "schemas", "tables"].flatMap(level), muted(note)];
}

/** Gives a function to call with each new question. Only the last one's answer is shown. */
export function previewer(address, show) {
  let latest;
  return (question) => {
    latest = question;
    setTimeout(async () => {
      if (question !== latest) return;
      const { answer, failure } = await request("POST", address, question);
      if (question === latest) show(answer ?? { failure, problems: [], pickers: {} });
    }, PAUSE);
  };
}
