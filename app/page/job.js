// A job's progress, and then its end.

import { Problem } from "./api.js";
import { actions, button, count, element, heading, note, save } from "./dom.js";

const NAMES = { fits: "Fit", "family-searches": "Family search", scorings: "Scoring" };

export const nameOf = (job) => NAMES[job.kind] ?? job.kind[0].toUpperCase() + job.kind.slice(1).replaceAll("-", " ");
export const asJson = (result) => element("pre", { className: "card", tabIndex: 0 }, JSON.stringify(result, null, 2));

function showScores({ api, show, attempt }, { id, result: { rows, rows_failed, first_error } }) {
  const download = (format) => () =>
    attempt("Saving the scores…", async () => save(await api.blob(`jobs/${id}/scores?format=${format}`), `scores-${id}.${format}`));
  show(
    heading(`${count(rows - rows_failed, "row")} scored`),
    first_error && note(`${count(rows_failed, "row")} could not be, and the column “error” says why. ${first_error.detail}`),
    actions(button("Save as CSV", download("csv")), button("Save as Parquet", download("parquet"))),
  );
}

export async function jobView({ api, show, attempt }, id) {
  let job = await api.get(`jobs/${id}`);
  const bar = element("progress", { ariaLabel: "Progress" });
  const state = element("p", { role: "status" });
  const cancel = button("Cancel", () => attempt("Cancelling…", () => api.post(`jobs/${id}/cancel`)));
  show(
    heading(nameOf(job)),
    note("It goes on if you leave this page, and is listed under Jobs."),
    element("div", { className: "card" }, state, bar, actions(cancel)),
  );
  job = await api.ended(job, ({ status, progress }) => {
    const text = status === "queued" ? "Waiting for its turn" : "Running";
    if (state.textContent !== text) state.textContent = text; // or a screen reader would say it twice a second
    if (progress) bar.value = progress;
  });
  if (job.result?.model_id) return location.replace(`#/models/${job.result.model_id}/from/${id}`);
  if (job.result && job.kind === "scorings") return showScores({ api, show, attempt }, job);
  if (job.result) return show(heading(nameOf(job)), asJson(job.result));
  show(heading(`${nameOf(job)} ${job.status}`), actions(button("Go back", () => history.back())));
  if (job.error) throw new Problem(job.error);
}
