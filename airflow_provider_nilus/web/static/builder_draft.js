// The text being built, with undo and redo. Until it is deployed, the browser keeps a copy.

import { tell } from "./actions.js";

const MOST_STEPS = 200;
const PAUSE = 1500;
const shelf = `nilus-draft/${document.querySelector("[data-viewer]").dataset.viewer}/`;

/** This viewer's drafts, newest first. */
export function keptDrafts() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(shelf))
    .map((key) => new Draft(JSON.parse(localStorage[key])))
    .sort((a, b) => b.changedAt - a.changedAt);
}

/** Sends "change" when its text or its file changes. */
export class Draft extends EventTarget {
  #past = [];
  #future = [];
  #lastCause;

  /** `deployed` and `version` are those of the file at `path`, or null if there is none yet. */
  constructor({ text, path = null, version = null, deployed = null, id, name, changedAt }) {
    super();
    id ??= crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
    Object.assign(this, { text, path, version, deployed, id, name, changedAt });
  }

  get isDeployed() {
    return this.text === this.deployed;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Changes that follow each other quickly from one `cause`, such as typing, are one step. */
  write(text, cause) {
    if (text === this.text) return;
    const continues = cause && cause === this.#lastCause && Date.now() - this.changedAt < PAUSE;
    if (!continues) this.#past = [...this.#past.slice(-MOST_STEPS), this.text];
    this.#future = [];
    this.#change({ text }, cause);
  }

  undo() {
    this.#step(this.#past, this.#future);
  }

  redo() {
    this.#step(this.#future, this.#past);
  }

  /** Notes what the file now holds. */
  basedOn({ path, version, text }) {
    this.#change({ path, version, deployed: text });
  }

  discard() {
    localStorage.removeItem(shelf + this.id);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.text);
    this.#change({ text: from.pop() });
  }

  #change(values, cause) {
    Object.assign(this, values, { changedAt: Date.now() });
    this.#lastCause = cause;
    try {
      if (this.isDeployed) this.discard();
      else localStorage.setItem(shelf + this.id, JSON.stringify({ ...this }));
    } catch {
      tell("This browser cannot keep the draft. Deploy or download it before you leave.");
    }
    this.dispatchEvent(new Event("change"));
  }
}
