// Choosing a file.

import { actions, button, element, field, heading, note } from "./dom.js";

export function fileField(name, use) {
  const input = element("input", { type: "file" });
  input.onchange = () => input.files.length && use(input.files[0]).then(() => (input.value = ""));
  return field(name, input, "CSV, Excel (xlsx), Parquet or JSON, with a row for each measurement.");
}

export async function startView({ api, show, attempt }) {
  await api.get("datasets?limit=1"); // If a key is needed, it is asked for before a file is chosen.
  const upload = (file, tail = "") =>
    attempt("Reading the table…", async () => {
      location.hash = `#/datasets/${(await api.upload(await file)).id}${tail}`;
    });
  const example = async () => new File([await (await fetch("assets/growth.csv")).blob()], "growth.csv");

  const drop = element("div", { className: "card drop" }, fileField("Choose a file, or drop it here", upload));
  drop.ondragover = drop.ondragleave = drop.ondrop = (event) => {
    event.preventDefault();
    drop.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop" && event.dataTransfer.files.length) upload(event.dataTransfer.files[0]);
  };
  show(
    heading("Fit a distribution to your data"),
    note("See how the level, spread and shape of a response change with covariates, and get centiles and z-scores."),
    drop,
    element(
      "div",
      { className: "card" },
      element("h2", {}, "No file at hand?"),
      "The example has the age, sex and BMI of 2,000 simulated children.",
      actions(button("Use the example", () => upload(example(), "/example"))),
    ),
    note("The table is stored by this service, and sent nowhere else. You can erase it under Datasets."),
  );
}
