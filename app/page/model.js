// A model's report, and what can be done with the model.

import { actions, button, count, element, heading, save } from "./dom.js";
import { asJson } from "./job.js";

const RANKED = 10;

function ranking(ranked) {
  const columns = ["Family", "df", "AIC", "Behind"].map((name) => element("th", { scope: "col" }, name));
  const rows = ranked.slice(0, RANKED).map((own) => {
    const cells = [own.df, own.aic, own.gaic - ranked[0].gaic].map((value) => element("td", {}, Math.abs(value) < 0.05 ? "0.0" : value.toFixed(1)));
    return element("tr", {}, element("th", { scope: "row" }, own.name), cells);
  });
  return element(
    "details",
    { className: "card" },
    element("summary", {}, `${ranked[0].name} came first of ${ranked.length}`),
    element("table", {}, element("thead", {}, element("tr", {}, columns)), element("tbody", {}, rows)),
    element("small", {}, "A simpler family that is less than about 2 behind does as well."),
  );
}

// The report is fetched, because a frame's own request could not carry the key. No script runs in the frame.
async function fill(frame, loaded, html) {
  await loaded;
  const root = frame.contentDocument.documentElement;
  root.innerHTML = html;
  const resize = () => (frame.height = Math.ceil(root.getBoundingClientRect().height));
  frame.hidden = false;
  frame.contentWindow.onresize = resize;
  resize();
}

export async function modelView({ api, show, attempt }, id, jobId) {
  // The job may have been erased since the link was made.
  const [model, job] = await Promise.all([api.get(`models/${id}`), jobId && api.get(`jobs/${jobId}`).catch(() => null)]);
  const download = async () => save(await api.blob(`models/${id}/export`), `model-${id}.json`);
  const saveModel = button("Save the model", () => attempt("Saving the model…", download));
  if (model.kind === "peak-bmd") return show(heading("Peak bone density"), actions(saveModel), asJson(model));

  const report = api.send(`models/${id}/report`).then((answer) => answer.text());
  const saveReport = async () => save(new Blob([await report], { type: "text/html" }), `report-${id}.html`);
  const frame = element("iframe", { title: "Report", sandbox: "allow-same-origin", src: "assets/frame.html", hidden: true });
  const loaded = new Promise((resolve) => (frame.onload = resolve));
  show(
    heading(`${model.family} on ${count(model.n, "row")}`),
    actions(
      button("Save the report", () => attempt("Saving the report…", saveReport)),
      saveModel,
      button("Score a table", () => (location.hash = `#/models/${id}/scoring`)),
      model.dataset_id && button("Fit another", () => (location.hash = `#/datasets/${model.dataset_id}`)),
    ),
    job?.kind === "family-searches" && ranking(job.result.ranking),
    frame,
  );
  await attempt("Drawing the report…", async () => fill(frame, loaded, await report));
}
