// Scoring a file against a model.

import { Problem } from "./api.js";
import { element, field, heading, note } from "./dom.js";
import { uploadCard } from "./upload.js";

function quantiles(text) {
  const percentages = text.split(/[,;]\s+|\s+/).filter(Boolean).map(Number);
  if (!percentages.every((own) => own > 0 && own < 100)) {
    throw new Problem({ detail: "Centiles are numbers between 0 and 100 with spaces between them, such as 2.5 50 97.5." });
  }
  return percentages.map((own) => Number((own / 100).toPrecision(12)));
}

export async function scoringView({ api, show, attempt }, id) {
  const { family, spec } = await api.get(`models/${id}`);
  const centiles = element("input", { type: "text", value: "3 50 97" });
  const score = (upload) =>
    attempt("Reading the table…", async () => {
      const request = { model_id: id, quantiles: quantiles(centiles.value) };
      location.hash = `#/jobs/${(await api.post("scorings", { ...request, dataset_id: (await upload()).id })).id}`;
    });
  show(
    heading("Score a table"),
    note(`The model is ${family}: ${spec.formulas.mu}. Each row gets its centiles, and if it has the response, its z-score.`),
    element("div", { className: "card" }, field("Centiles", centiles)),
    uploadCard(api, "Choose a file, or drop it here", score),
  );
}
