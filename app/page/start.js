// Choosing a file.

import { actions, button, element, heading, note } from "./dom.js";
import { uploadCard } from "./upload.js";

export async function startView({ api, show, attempt }) {
  await api.get("datasets?limit=1"); // If a key is needed, it is asked for before a file is chosen.
  const open = (upload, tail = "") =>
    attempt("Reading the table…", async () => (location.hash = `#/datasets/${(await upload()).id}${tail}`));
  const example = async () => api.upload(new File([await (await fetch("assets/growth.csv")).blob()], "growth.csv"));

  show(
    heading("Fit a distribution to your data"),
    note("See how the level, spread and shape of a response change with covariates, and get centiles and z-scores."),
    uploadCard(api, "Choose a file, or drop it here", open),
    element(
      "div",
      { className: "card" },
      element("h2", {}, "No file at hand?"),
      "The example has the age, sex and BMI of 2,000 simulated children.",
      actions(button("Use the example", () => open(example, "/example"))),
    ),
    note("The table is stored by this service, and sent nowhere else. You can erase it under Datasets."),
  );
}
