// A migration is too long for the address, so it is posted, and the server renders the answer.

import { tell } from "./actions.js";

const form = document.querySelector("#migration");
const review = document.querySelector("#review");

async function check() {
  const fields = Object.fromEntries(new FormData(form));
  const response = await fetch(form.action, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Nilus-Page": "1" },
    body: JSON.stringify({ ...fields, service: fields.service || null }),
  });
  const answer = new DOMParser().parseFromString(await response.text(), "text/html");
  review.replaceChildren(...answer.querySelector("main").children);
}

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (review.ariaBusy) return;
  review.ariaBusy = "true";
  tell("");
  try {
    await check();
  } catch {
    review.replaceChildren();
    tell("Airflow did not answer. Try again.");
  }
  review.ariaBusy = null;
});

form?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
