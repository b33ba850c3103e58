// The purge page: the button works once the name is typed.

import { send } from "./actions.js";

const form = document.querySelector("#purge");
const [input, button, status] = form.querySelectorAll("input, button, [role=status]");

function show(busy) {
  input.readOnly = busy;
  button.disabled = busy || input.value !== form.dataset.name;
  status.hidden = !busy;
}

input.addEventListener("input", () => show(false));
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  show(true);
  if (await send("POST", form.action, { name: input.value })) location.replace(form.dataset.next);
  else show(false);
});
