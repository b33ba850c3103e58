// Keeps the server's view of a draft current. One request is out at a time, and an answer is
// used only if the draft has not changed since it was asked for.

import { send, Turns } from "./actions.js";

const PAUSE = 200;

export class Sync {
  #draft;
  #address;
  #show;
  #turns = new Turns(document.querySelector("#builder"));
  #timer;
  #shown;
  #choices = {};

  constructor(draft, address, show) {
    [this.#draft, this.#address, this.#show] = [draft, address, show];
    draft.addEventListener("change", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.refresh(), PAUSE);
    });
  }

  /** What the server needs to know of the draft. */
  get question() {
    return { text: this.#draft.text, path: this.#draft.path, ...this.#choices };
  }

  /** Takes a `target`, or a `document` of the file. */
  choose(choices) {
    Object.assign(this.#choices, choices);
    return this.refresh();
  }

  /** Resolves once all that was asked for before is done. */
  refresh() {
    return this.inTurn(() => this.#key === this.#shown || this.#ask());
  }

  /** Resolves to the new view, or to null. A function makes the operation when its turn comes. */
  apply(operation, cause) {
    return this.inTurn(() => this.#ask(operation, cause));
  }

  inTurn(step) {
    return this.#turns.take(step);
  }

  get #key() {
    return JSON.stringify(this.question);
  }

  async #ask(wanted, cause) {
    const asked = this.#key;
    const operation = typeof wanted === "function" ? wanted() : wanted;
    const view = await send("POST", this.#address, { ...this.question, operation });
    if (asked !== this.#key) return wanted ? this.#ask(wanted, cause) : null;
    if (!view) return null;
    this.#draft.name = view.name || this.#draft.name;
    this.#draft.write(view.text, cause);
    this.#shown = this.#key;
    this.#show(view);
    return view;
  }
}
