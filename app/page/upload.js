// A field that stores a file as a dataset, with the options that settle a doubt about how to read it.

import { element, field, options } from "./dom.js";

const choice = (...pairs) => element("select", {}, options([["", "As the file shows"], ...pairs]));
const text = (placeholder) => element("input", { type: "text", placeholder });

// `use` gets a function that does the upload, so that it can say what is going on meanwhile.
export function uploadCard(api, name, use) {
  const reading = {
    decimal: ["Decimal mark", choice(["point", "Point: 1,234.5"], ["comma", "Comma: 1.234,5"])],
    date_order: ["Order of dates", choice(["dmy", "Day first"], ["mdy", "Month first"])],
    sheet: ["Sheet", text("The first")],
    header_line: ["Line with the column names", text("As the file shows")],
    data_line: ["First line of data", text("As the file shows")],
    encoding: ["Encoding", text("As the file shows")],
  };
  const given = () => Object.entries(reading).map(([key, [, own]]) => [key, own.value]).filter(([, value]) => value);
  const input = element("input", { type: "file" });
  const take = async ([file]) => {
    if (file) await use(() => api.upload(file, given()));
    input.value = ""; // so that the same file can be chosen again
  };
  input.onchange = () => take(input.files);

  const card = element(
    "div",
    { className: "card drop" },
    field(name, input, "CSV, Excel (xlsx), Parquet or JSON, with a row for each measurement."),
    element(
      "details",
      {},
      element("summary", {}, "How to read it"),
      element("small", {}, "If a message asks for one of these, set it and choose the file again."),
      Object.values(reading).map((own) => field(...own)),
    ),
  );
  card.ondragover = card.ondragleave = card.ondrop = (event) => {
    event.preventDefault();
    card.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files);
  };
  return card;
}
