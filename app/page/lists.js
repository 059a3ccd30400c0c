// The stored datasets, jobs and models.

import { actions, button, count, element, heading, moment, note } from "./dom.js";
import { nameOf } from "./job.js";

const NAMED_COLUMNS = 6;

const KINDS = {
  datasets: {
    title: "Datasets",
    question: "Erase this dataset, and its scores? Its models will still predict.",
    entry: ({ id, rows, columns, created_at }) => ({
      id,
      name: columns.slice(0, NAMED_COLUMNS).map((own) => own.name).join(", ") + (columns.length > NAMED_COLUMNS ? ", …" : ""),
      facts: [count(rows, "row"), moment(created_at)],
    }),
  },
  jobs: {
    title: "Jobs",
    question: "Erase this job? If it is running, it stops. Its model stays.",
    entry: (job) => ({ id: job.id, name: nameOf(job), facts: [job.status, moment(job.timings.created_at)] }),
  },
  models: {
    title: "Models",
    question: "Erase this model? Whatever scores rows against it will stop working.",
    entry: ({ model_id, family, formulas, n, aic, created_at }) => ({
      id: model_id,
      name: family ? `${family}: ${formulas.mu}` : "Peak bone density",
      facts: [count(n, "row"), aic !== null && `AIC ${aic.toFixed(1)}`, moment(created_at)],
    }),
  },
};

export async function listView({ api, show, attempt }, kind) {
  const { title, question, entry } = KINDS[kind];
  const [top, empty] = [heading(title), note("There are none.")];
  const list = element("ul", { className: "card entries" });
  const more = button("Show more", () => attempt("Loading…", load));
  let cursor = null;

  function tidy() {
    list.hidden = !list.children.length;
    more.hidden = cursor === null;
    empty.hidden = !(list.hidden && more.hidden);
  }

  function item({ id, name, facts }) {
    const erase = async () => {
      await api.send(`${kind}/${id}`, { method: "DELETE" });
      row.remove();
      tidy();
      top.focus({ preventScroll: true });
    };
    const link = element("a", { href: `#/${kind}/${id}` }, name);
    const eraser = button("Erase", () => confirm(`${name}\n\n${question}`) && attempt(`Erasing ${name}…`, erase));
    eraser.ariaLabel = `Erase ${name}`;
    const row = element("li", { className: "entry" }, element("div", {}, link, element("small", {}, facts.filter(Boolean).join(" · "))), eraser);
    return row;
  }

  async function load() {
    const page = await api.get(cursor === null ? kind : `${kind}?cursor=${cursor}`);
    list.append(...page.items.map(entry).map(item));
    cursor = page.next_cursor;
    tidy();
  }

  await load();
  show(top, empty, list, actions(more));
}
