// Shows the view that the address names.

import { Api, key } from "./api.js";
import { actions, element, field, heading, note } from "./dom.js";
import { fitView } from "./fit.js";
import { jobView } from "./job.js";
import { listView } from "./lists.js";
import { modelView } from "./model.js";
import { scoringView } from "./scoring.js";
import { startView } from "./start.js";

const ROUTES = [
  [/^#\/(datasets|jobs|models)$/, listView],
  [/^#\/datasets\/(\w+)(\/example)?$/, fitView],
  [/^#\/jobs\/(\w+)$/, jobView],
  [/^#\/models\/(\w+)(?:\/from\/(\w+))?$/, modelView],
  [/^#\/models\/(\w+)\/scoring$/, scoringView],
  [/^/, startView],
];
const [view, busy, problem, forget] = ["view", "busy", "problem", "forget"].map((id) => document.getElementById(id));
let leaving = new AbortController();

function show(...parts) {
  view.replaceChildren(...parts.filter(Boolean));
  const title = view.querySelector("h1");
  document.title = `${title.textContent} · lssfit`;
  title.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const running = new Set();

  // Says what is going on, and then what went wrong. A second click does not start the same work twice.
  async function attempt(message, work) {
    if (running.has(message)) return;
    running.add(message);
    [busy.textContent, problem.textContent] = [message, ""];
    try {
      await work();
    } catch (error) {
      if (signal.aborted) return;
      if (error.status === 401) askForKey(error);
      else problem.textContent = error.message;
    } finally {
      running.delete(message);
      if (!signal.aborted) busy.textContent = [...running].pop() ?? "";
    }
  }

  view.replaceChildren();
  forget.hidden = !key.get();
  for (const link of document.querySelectorAll("nav a[href^='#']")) {
    link.ariaCurrent = link.hash === (location.hash || "#/") ? "page" : null;
  }
  const [pattern, chosen] = ROUTES.find(([own]) => own.test(location.hash));
  attempt("", () => chosen({ api: new Api(signal), show, attempt }, ...location.hash.match(pattern).slice(1)));
}

function askForKey(refusal) {
  if (key.get()) problem.textContent = refusal.message;
  key.forget();
  forget.hidden = true;
  const secret = element("input", { type: "password", required: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    key.set(secret.value.trim());
    route();
  };
  show(
    heading("This service needs a key"),
    note("Whoever runs it can make you one, with “lssfit keys create”."),
    element(
      "form",
      { className: "card", onsubmit },
      field("API key", secret, "It is kept until you close this tab."),
      actions(element("button", {}, "Continue")),
    ),
  );
}

forget.onclick = () => {
  key.forget();
  route();
};
addEventListener("hashchange", route);
route();
