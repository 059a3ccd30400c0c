// From the choices in the form to formulas.

const FEW_VALUES = 10;
const MOST_CATEGORIES = 30;

const ROLES = {
  smooth: ["Smooth curve", (name) => `pb(${name})`],
  line: ["Straight line", (name) => name],
  category: ["Categories", (name, column) => (column.type === "text" && !column.doubt ? name : `factor(${name})`)],
  random: ["Random effect", (name) => `random(${name})`],
};

// As [value, text], the likeliest first.
export function rolesOf(column) {
  const few = column.whole && column.max - column.min < FEW_VALUES;
  const ofNumbers = [...(few ? ["line", "smooth"] : ["smooth", "line"]), "category", "random"];
  const ofText = column.levels > MOST_CATEGORIES ? ["random", "category"] : ["category", "random"];
  return (column.type === "text" ? ofText : ofNumbers).map((role) => [role, ROLES[role][0]]);
}

const quoted = (name) => (/^[A-Za-z][\w.]*$/.test(name) ? name : `\`${name.replace(/[`\\]/g, "\\$&")}\``);

// `chosen` has [column, role]. Only mu gets random effects: few tables have the rows for more.
export function formulaFor(parameter, response, chosen) {
  const terms = chosen
    .filter(([, role]) => parameter === "mu" || role !== "random")
    .map(([column, role]) => ROLES[role][1](quoted(column.name), column));
  return `${parameter === "mu" ? `${quoted(response.name)} ` : ""}~ ${terms.join(" + ") || 1}`;
}
