// Conveniences only: every page also works without this file.

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Choosing files. They stay in this page, so that they can be read again in another way.

const held = new Map();
const zoneInputs = () => all(".dropzone input");

function showFiles() {
  for (const input of zoneInputs()) {
    const files = held.get(input.name) ?? [];
    const transfer = new DataTransfer();
    files.forEach((file) => transfer.items.add(file));
    input.files = transfer.files;
    const zone = input.closest(".dropzone");
    zone.classList.add("listing");
    one(".items", zone).replaceChildren(...files.map((file, at) => fileItem(files, at)));
    const tries = one("[data-tries]", zone);
    if (tries) tries.hidden = files.length < 2;
  }
  const swap = one("[data-swap]");
  if (swap) swap.hidden = !held.get("baseline")?.length && !held.get("candidate")?.length;
}

function fileItem(files, at) {
  const { name } = files[at];
  const remove = element("button", { type: "button", className: "link", textContent: "Remove" });
  remove.setAttribute("aria-label", `Remove ${name}`);
  remove.addEventListener("click", () => {
    files.splice(at, 1);
    showFiles();
  });
  const item = element("li");
  item.append(element("span", { textContent: files.length > 1 ? `${at + 1}. ${name}` : name }), remove);
  return item;
}

function choose(input, chosen) {
  const files = [...chosen];
  const other = { baseline: "candidate", candidate: "baseline" }[input.name];
  if (input.name === "files") {
    files.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    held.set("files", [...(held.get("files") ?? []), ...files]);
  } else if (other && files.length === 2 && !held.get(other)?.length) {
    const saysEarlier = ({ name }) => /before|base|old/i.test(name);
    files.sort((a, b) => saysEarlier(b) - saysEarlier(a) || a.lastModified - b.lastModified);
    held.set("baseline", [files[0]]).set("candidate", [files[1]]);
    one("[role=status]", input.form).textContent = "Is that the right baseline? If not, swap them.";
  } else if (files.length) held.set(input.name, files);
  showFiles();
}

addEventListener("change", ({ target }) => {
  if (target.matches(".dropzone input")) choose(target, target.files);
  if (target.matches("[data-submits]")) target.form.requestSubmit();
  if (target.matches(".rule [name=metric]")) showDirection(target.form);
});
// A file that was mended and is chosen again must count as a change.
addEventListener("cancel", showFiles);
addEventListener("click", ({ target }) => {
  if (target.matches(".dropzone input")) target.value = "";
  if (!target.matches("[data-swap]")) return;
  const [baseline, candidate] = [held.get("baseline"), held.get("candidate")];
  held.set("baseline", candidate ?? []).set("candidate", baseline ?? []);
  for (const choice of ["name", "select"]) {
    const [a, b] = ["baseline", "candidate"].map((role) => target.form.elements[`${role}_${choice}`]);
    [a.value, b.value] = [b.value, a.value];
  }
  showFiles();
});
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    const zone = event.target.closest?.(".dropzone");
    if (!zone) return;
    event.preventDefault();
    zone.classList.toggle("over", type === "dragover");
    if (type === "drop") choose(one("input", zone), event.dataTransfer.files);
  });
}

// A direction is asked for once, and only of the chosen criteria. Lower cannot be better for all.
function showDirection(form) {
  const { metric, lower_is_better: lower } = form.elements;
  const isEvery = metric.value === "*";
  const questions = all("[name^='better:']", form);
  for (const question of questions) {
    question.parentElement.hidden = question.disabled = !isEvery && question.name !== `better:${metric.value}`;
  }
  lower.parentElement.hidden = lower.disabled = isEvery || questions.some((question) => !question.disabled);
}

function prepare() {
  showFiles();
  all(".rule form").forEach(showDirection);
  all("[data-without-script]").forEach((control) => (control.hidden = true));
}
// Some browsers refill the inputs on a reload.
zoneInputs().forEach((input) => held.set(input.name, [...input.files]));
prepare();

// Sending a form. The parts of the answer take the place of this page's, and the files stay.

let shown = location.pathname + location.search;
addEventListener("popstate", () => location.pathname + location.search !== shown && location.reload());

addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.matches("[data-in-place]")) return;
  event.preventDefault();
  const main = one("main");
  if (main.getAttribute("aria-busy")) return;
  main.setAttribute("aria-busy", "true");
  try {
    await send(form, submitter);
  } catch (error) {
    const alert = one("[role=alert]", form.closest("#files, #result"));
    [alert.textContent, alert.hidden] = [error.message, false];
  }
  main.removeAttribute("aria-busy");
  one("[role=alert]:not([hidden])")?.scrollIntoView({ block: "center" });
});

async function send(form, submitter) {
  showFiles();
  let [action, body] = [submitter?.getAttribute("formaction") ?? form.action, new FormData(form, submitter)];
  const files = one("#file-form");
  // A policy may say how to read the files, so it goes with them while they are at hand.
  if (files && form.matches("[data-with-files]")) {
    const policy = body;
    [action, body] = [files.action, new FormData(files)];
    for (const [name, value] of policy) {
      if (name === "policy") body.append(name, value);
      else if (value && name !== "link") body.set(name, value);
    }
  }
  const size = [...body.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  if (files && size > Number(files.dataset.limit)) throw new Error(files.dataset.tooLarge);
  const headers = { Accept: "text/html", "X-Keeps-Files": "1" };
  const response = await fetch(action, { method: "POST", body, headers }).catch(() => {
    throw new Error("Nothing was sent. If a file has changed, choose it again; or else the server is down.");
  });
  if (response.status === 401) throw new Error("You are signed out. Sign in on another tab, and try again.");
  const answer = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!one("#result", answer)) {
    throw new Error(one("[role=alert]", answer)?.textContent ?? `The server answered with status ${response.status}.`);
  }
  show(answer, response, form === files);
}

function show(answer, response, isUpload) {
  for (const id of ["#intro", "#files", "#result"]) {
    if (one(id, answer)) one(id)?.replaceWith(one(id, answer));
  }
  // Once it is read, a policy is the report's to keep or remove.
  if (response.ok && one("#files", answer)) held.delete("policy");
  prepare();
  document.title = answer.title;
  const address = response.headers.get("Content-Location") ?? one("#file-form")?.dataset.home ?? "/runs";
  if (address !== shown) history.pushState(null, "", (shown = address));
  if (response.ok && isUpload) scrollTo(0, 0);
  if (response.ok) one("#result").focus({ preventScroll: true });
  if (response.ok && !isUpload) one("#result .answers")?.scrollIntoView({ block: "nearest" });
}

// The Runs page. Searching only hides rows, so what is ticked stays ticked.

const stored = one("#stored");
if (stored) {
  const rows = all(".stored label");
  const ORDERS = {
    newest: (a, b) => rows.indexOf(a) - rows.indexOf(b),
    oldest: (a, b) => rows.indexOf(b) - rows.indexOf(a),
    name: (a, b) => a.dataset.name.localeCompare(b.dataset.name, "en", { numeric: true }),
    cases: (a, b) => b.dataset.cases - a.dataset.cases,
  };
  const find = () => {
    const words = one("#search").value.toLowerCase().split(/\s+/);
    for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
    one("#none-found").hidden = rows.some((row) => !row.hidden);
  };
  const sayTicked = () => {
    const ticked = rows.filter((row) => one("input", row).checked).sort((a, b) => a.dataset.place - b.dataset.place);
    const { swap } = stored.elements;
    swap.parentElement.hidden = swap.disabled = ticked.length !== 2;
    if (swap.checked && !swap.disabled) ticked.reverse();
    const names = ticked.map(({ dataset: { name, id } }) =>
      ticked.filter((row) => row.dataset.name === name).length > 1 ? `${name} (${id})` : name);
    one("[role=status]", stored).textContent =
      ["Tick the runs to use.", `Ticked: ${names[0]}`, `Baseline ${names[0]} → candidate ${names[1]}`][names.length] ??
      `${names.length} runs, oldest first: ${(names.length > 5 ? [...names.slice(0, 3), "…", names.at(-1)] : names).join(", ")}`;
    for (const button of all(".chosen button")) {
      button.disabled = button.value ? names.length < 2 : ![1, 2].includes(names.length);
    }
  };
  one(".finding").hidden = false;
  one("#search").addEventListener("input", find);
  one("#order").addEventListener("change", ({ target }) => one(".stored").append(...rows.toSorted(ORDERS[target.value])));
  stored.addEventListener("change", sayTicked);
  addEventListener("pageshow", sayTicked);
  sayTicked();
}
