// The form that says what to fit.

import { actions, count, element, field, heading, note, options } from "./dom.js";
import { formulaFor, rolesOf } from "./formulas.js";

const PARAMETERS = ["mu", "sigma", "nu", "tau"];
// Those that do not suit the response drop out. Searching all takes several times as long, and rarely gains much.
const USUAL = "NO TF JSU SHASHo GA LOGNO WEI BCCGo BCTo BCPEo ZAGA BE BEINF PO NBI PIG DPO ZINBI ZANBI BI".split(" ");
const SEARCHES = [
  ["usual", "Search the usual families"],
  ["all", "Search all families (slower)"],
];
const REACH = [
  [2, "The level and the spread"],
  [1, "The level only"],
  [4, "The level, spread and shape"],
];

function described(column) {
  const short = (value) => (value === null ? "?" : Number.isInteger(value) ? value : Number(value.toPrecision(4)));
  const range = column.type === "date" ? `${column.earliest} to ${column.latest}` : `${short(column.min)} to ${short(column.max)}`;
  const values = column.type === "text" ? count(column.levels, "value") : range;
  return `${values}${column.missing ? `, ${column.missing} missing` : ""}${column.doubt ? `. ${column.doubt}` : ""}`;
}

function covariate(column, checked) {
  const box = element("input", { type: "checkbox", checked });
  const role = element("select", { ariaLabel: `Effect of ${column.name}` }, options(rolesOf(column)));
  const label = element("label", {}, box, element("span", {}, column.name, element("small", {}, described(column))));
  return { column, box, role, row: element("div", { className: "covariate" }, label, role) };
}

function familyChoice(families) {
  const bySupport = Map.groupBy(families, (own) => own.support);
  const groups = [...bySupport].map(([label, members]) =>
    element("optgroup", { label }, options(members.map((own) => [own.name, `${own.name}: ${own.title}`]))),
  );
  return element("select", {}, options(SEARCHES), groups);
}

export async function fitView({ api, show, attempt }, id, example) {
  const [{ rows, columns }, families] = await Promise.all([api.get(`datasets/${id}`), api.get("families")]);
  const response = element("select", {}, options(columns.map((own, k) => [k, own.name])));
  response.value = Math.max(columns.findLastIndex((own) => own.type === "numeric"), 0);
  const covariates = columns.map((own) => covariate(own, Boolean(example)));
  const family = familyChoice(families);
  const reach = element("select", {}, options(REACH));
  const formulas = PARAMETERS.map((name) => {
    const input = element("input", { type: "text", className: "code", spellcheck: false, autocapitalize: "off" });
    return { name, input, row: field(name, input) };
  });

  function writeFormulas() {
    for (const own of covariates) {
      own.row.hidden = own.column === columns[response.value];
      own.role.hidden = !own.box.checked;
    }
    const chosen = covariates.filter((own) => own.box.checked && !own.row.hidden).map((own) => [own.column, own.role.value]);
    formulas.forEach(({ name, input }, k) => {
      input.value = k < reach.value ? formulaFor(name, columns[response.value], chosen) : "~ 1";
    });
  }

  // Another family leaves edited formulas as they are.
  family.onchange = () => {
    const chosen = families.find((own) => own.name === family.value);
    for (const { name, row } of formulas) {
      row.hidden = Boolean(chosen) && (!chosen.parameters.includes(name) || chosen.not_estimated.includes(name));
    }
  };

  function onsubmit(event) {
    event.preventDefault();
    const given = formulas.filter(({ input, row }) => !row.hidden && !["", "~ 1"].includes(input.value.trim()));
    const request = { dataset_id: id, formulas: Object.fromEntries(given.map((own) => [own.name, own.input.value])) };
    attempt("Checking the model…", async () => {
      const few = family.value === "usual" && columns[response.value].type !== "text";
      const job = await (SEARCHES.some(([value]) => value === family.value)
        ? api.post("family-searches", { ...request, families: few ? USUAL : null })
        : api.post("fits", { ...request, family: family.value }));
      location.hash = `#/jobs/${job.id}`;
    });
  }

  const list = element("fieldset", {}, element("legend", {}, "Covariates"), covariates.map((own) => own.row));
  response.onchange = list.onchange = reach.onchange = writeFormulas;
  writeFormulas();
  show(
    heading("Choose the model"),
    note(`The table has ${count(rows, "row")} and ${count(columns.length, "column")}.`),
    element(
      "form",
      { className: "card", onsubmit },
      field("Response", response),
      list,
      field("What the covariates change", reach),
      field("Family", family, "A search fits those that suit the response, and keeps the one with the least AIC."),
      element(
        "details",
        {},
        element("summary", {}, "Formulas"),
        element("small", {}, "They follow the choices above, and you can edit them. The syntax is R's."),
        formulas.map((own) => own.row),
      ),
      actions(element("button", {}, "Fit")),
    ),
  );
}
