// Conveniences only: labelling also works without this file.

const one = (selector, within = document) => within.querySelector(selector);

// The start page offers only the criteria that the chosen runs have.

const sitting = one("#sitting");
if (sitting) {
  const { run, other_run: other, criterion } = sitting.elements;
  const offer = () => {
    const chosen = [run, other].filter(({ value }) => value);
    const lists = chosen.map((list) => JSON.parse(list.selectedOptions[0].dataset.criteria));
    for (const option of criterion.options) {
      option.hidden = option.disabled = !lists.every((names) => names.includes(option.value));
    }
    if (criterion.selectedOptions[0]?.disabled !== false) {
      criterion.selectedIndex = [...criterion.options].findIndex(({ disabled }) => !disabled);
    }
  };
  sitting.addEventListener("change", offer);
  addEventListener("pageshow", offer);
}

// The next case takes this one's place. If a label is not saved, the case stays and says so.

let busy = false;
addEventListener("pageshow", () => (busy = false));
addEventListener("popstate", () => one(".labelling") && go(location.href));

const isSettling = () => one(".settling")?.getAnimations().some(({ playState }) => playState !== "finished");

function arrive() {
  const form = one("form[data-in-place]");
  // An address without a place would show another case after the browser's own Back.
  if (form) history.replaceState(null, "", location.search.includes("&at=") ? location.href : form.action);
  (one("[name=score]") ?? one(".labelling h1"))?.focus({ preventScroll: true });
  one("[name=score]")?.select();
}
arrive();

async function go(address, request = {}) {
  busy = true;
  try {
    const response = await fetch(address, { ...request, headers: { Accept: "text/html" } });
    const answer = new DOMParser().parseFromString(await response.text(), "text/html");
    if (one(".labelling", answer)) {
      one(".labelling").replaceWith(one(".labelling", answer));
      if (response.ok && response.url !== location.href) history.pushState(null, "", response.url);
      arrive();
    } else if (!request.body) location.assign(address);
    // The label was taken, and only the next case failed to load.
    else if (response.redirected) location.assign(response.url);
    else if (response.status === 401) complain("Not saved: you were signed out.", "Sign in and come back to this case");
    else complain(`Not saved: ${one("[role=alert]", answer)?.textContent.trim() ?? `error ${response.status}.`}`);
  } catch {
    complain(`The server did not answer${request.body ? ", so that may not be saved" : ""}. Try again.`);
  }
  busy = false;
}

function complain(message, linkText) {
  const alert = one("[role=alert]");
  [alert.textContent, alert.hidden] = [message, false];
  if (linkText) alert.append(" ", Object.assign(document.createElement("a"), { href: location.href, textContent: linkText }));
  one(".saved")?.remove();
  alert.scrollIntoView({ block: "nearest" });
}

addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.matches(".labelling, .validate")) return;
  if (busy || isSettling()) return event.preventDefault();
  busy = true;
  if (!form.matches("[data-in-place]")) return;
  event.preventDefault();
  go(form.action, { method: "POST", body: new URLSearchParams(new FormData(form, submitter)) });
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[data-in-place]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!busy) go(link.href);
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !one(".labelling")) return;
  const control = one(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
  if (control || (event.repeat && event.key === "Enter")) event.preventDefault();
  if (!event.repeat && !busy) control?.click();
});
