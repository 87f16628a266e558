// Sends forms without leaving the page, and follows changes on disk. The server renders everything;
// this script only brings the page in line with that, without disturbing what is being typed.

const main = document.querySelector("main");

// The controls whose values the user has changed, and that have not been saved.
const edited = new WeakSet();

// Requests go one after the other, so that no older answer replaces a newer one.
let queue = Promise.resolve();
let typingPause;

const stateOf = (control) => `${control.checked} ${control.value}`;
const isControl = (node) => node.matches("input, select, textarea");
// A field can hide a property of its form, such as `id`, so attributes are read directly.
const idOf = (node) => node.getAttribute?.("id") ?? "";

// Makes `node` like `model`. What a form has last said stays, unless `isAnswer` brings something new.
function morph(node, model, isAnswer) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return;
  }
  if (node.classList.contains("outcome")) {
    if (isAnswer) node.replaceChildren(...model.childNodes);
    return;
  }
  const wanted = isControl(node) && (edited.has(node) && !model.disabled ? node : model);
  const { value, checked } = wanted || {};
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    if (name === "open" || node.getAttribute(name) === model.getAttribute(name)) continue;
    if (model.hasAttribute(name)) node.setAttribute(name, model.getAttribute(name));
    else node.removeAttribute(name);
  }
  morphChildren(node, model, isAnswer);
  if (!wanted) {
    if (node.matches("form") && [...node.querySelectorAll("[name]")].some((it) => edited.has(it))) node.classList.add("edited");
    return;
  }
  if (wanted === model) edited.delete(node);
  if (node.value !== value) node.value = value;
  if (node.type === "checkbox") node.checked = checked;
}

function morphChildren(parent, model, isAnswer) {
  const isAlike = (a, b) => a.nodeName === b.nodeName && idOf(a) === idOf(b) && a.getAttribute?.("name") === b.getAttribute?.("name")
    && a.classList?.contains("outcome") === b.classList?.contains("outcome");
  const wanted = [...model.childNodes];
  const unused = [...parent.childNodes];
  const kept = wanted.map((child) => {
    const at = unused.findIndex((it) => isAlike(it, child));
    return at < 0 ? null : unused.splice(at, 1)[0];
  });
  // Removing comes first, because a node that has to move loses the focus.
  unused.forEach((node) => node.remove());
  wanted.forEach((child, at) => {
    const node = kept[at] ?? child;
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
    if (kept[at]) morph(node, child, isAnswer);
  });
}

function say(text) {
  const message = Object.assign(document.createElement("p"), { className: "error", textContent: text });
  document.getElementById("toast").replaceChildren(message);
}

// Gives the `main` element of the answer. Nothing comes back if there is none, or the page is left.
async function load(address, options) {
  const response = await fetch(address, options).catch(() => null);
  if (!response) return say(main.dataset.stopped);
  if (!response.ok) return say(await response.text());
  if (response.redirected) return location.assign(response.url);
  return new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
}

async function send(form, button) {
  if (!form.isConnected) return;
  const body = new URLSearchParams(new FormData(form));
  if (button?.name) body.append(button.name, button.value);
  if (form.getAttribute("method") !== "post") {
    history.replaceState(null, "", `?${body}`);
    const page = await load(location.href);
    return page && morph(main, page, true);
  }
  const sent = [...form.querySelectorAll("[name]")].map((control) => [control, stateOf(control)]);
  form.setAttribute("aria-busy", "true");
  const page = await load(location.href, { method: "POST", body });
  form.removeAttribute("aria-busy");
  // A refused text stays, to be mended. A switch must not go on showing what is not so.
  const isSaved = page && !page.hasAttribute("data-refused") && !button?.hasAttribute("data-keep");
  if (isSaved || (page && form.matches(".immediate"))) {
    for (const [control, state] of sent) if (stateOf(control) === state) edited.delete(control);
  }
  if (page) morph(main, page, true);
  if (page?.hasAttribute("data-refused")) main.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" });
}

function enqueue(work) {
  queue = queue.then(work).catch((error) => say(String(error)));
  return queue;
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const question = event.submitter?.dataset.confirm;
  if (!question || confirm(question)) enqueue(() => send(event.target, event.submitter));
});

document.addEventListener("input", ({ target }) => {
  edited.add(target);
  target.form.classList.add("edited");
  if (target.form.matches(".immediate")) enqueue(() => send(target.form));
  if (target.form.matches(".live")) {
    clearTimeout(typingPause);
    typingPause = setTimeout(() => enqueue(() => send(target.form)), target.type === "checkbox" ? 0 : 200);
  }
});

// In a setting's text, Enter saves as it does in any other field. Shift and Enter break the line.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches(".row textarea:not(.long)")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

async function refresh() {
  const page = await load(location.href);
  if (page) morph(main, page, false);
  return page;
}

for (;;) {
  // A browser has only a few connections for one server, and hidden tabs must not use them up.
  while (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
  const response = await fetch(`changes?since=${main.dataset.version}`).catch(() => null);
  if (!response?.ok) {
    say(response ? await response.text() : main.dataset.stopped);
    break;
  }
  if ((await response.text()) !== main.dataset.version && !(await enqueue(refresh))) break;
}
