// Conveniences only: every page also works without this file.

for (const zone of document.querySelectorAll(".drop")) {
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    zone.querySelector("input").files = event.dataTransfer.files;
  });
}

// A page cannot refill a file input, so the form stays put until the server has accepted it.
document.querySelector("[data-compare]")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { target: form, submitter: button } = event;
  const alert = form.querySelector("[role=alert]");
  const status = form.querySelector("[role=status]");
  [alert.hidden, button.disabled, status.textContent] = [true, true, "Working…"];
  try {
    await (button.formMethod === "get" ? downloadPolicy(form, button) : compare(form));
  } catch (error) {
    [alert.textContent, alert.hidden] = [error.message, false];
    // The field for an option that the message names is folded away.
    if (error.message.includes('the field "')) form.querySelector("details")?.setAttribute("open", "");
    alert.scrollIntoView({ block: "nearest" });
  }
  [button.disabled, status.textContent] = [false, ""];
});

async function compare(form) {
  const body = new FormData(form);
  const size = [...body.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  if (size > Number(form.dataset.limit)) throw new Error(form.dataset.tooLarge);
  const link = (await ask(form.action, { method: "POST", body })).headers.get("Content-Location");
  if (link) location.assign(link);
  else form.submit();
}

async function downloadPolicy(form, button) {
  const choices = [...new FormData(form)].filter(([, value]) => typeof value === "string");
  const address = `${button.formAction}?${new URLSearchParams(choices)}`;
  await ask(address);
  location.assign(address);
}

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("Nothing was sent. If a file has changed, choose it again; or else the server is down.");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error ?? `The server answered with status ${response.status}.`);
}

// A key pressed before the next case has loaded must not relabel this one.
let leaving = false;
addEventListener("pageshow", () => (leaving = false));
document.querySelector(".labelling")?.addEventListener("submit", () => (leaving = true));
addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  if (leaving) return;
  leaving = control.matches("a:not([target])");
  control.click();
});
