import { current, link } from "../address.js";
import { h } from "../dom.js";
import { counted, words } from "../format.js";
import { pageHead } from "../parts/blocks.js";
import { field, filterBar, input, namespaceFilter, select, textFilter } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { recordTable } from "../parts/records.js";
import { empty, loaded } from "../parts/states.js";
import { paged } from "../parts/table.js";
import { LAYER_NAMES, OUTCOMES } from "../vocabulary.js";

export function auditPage() {
  const { filters } = current();
  const results = loaded(records);
  const outcomes = [["", "Any"], ...Object.keys(OUTCOMES).map((outcome) => [outcome, words(outcome)])];
  return [
    pageHead("Audit log", "Every decision, newest first. It holds ids and hashes, never a question.", decisionFinder()),
    filterBar(results, [
      namespaceFilter(),
      field("Outcome", select("outcome", outcomes, filters.outcome)),
      field("Layer", select("layer", [["", "Any"], ...Object.entries(LAYER_NAMES)], filters.layer)),
      textFilter("Since (UTC)", "since", { type: "datetime-local" }),
      textFilter("Until (UTC)", "until", { type: "datetime-local" }),
    ]),
    filterBar(results, [
      textFilter("Tenant", "tenant"),
      textFilter("Actor", "actor"),
      textFilter("Request id", "request_id"),
      textFilter("Entry id", "entry_id"),
      textFilter("Event id", "event_id"),
    ]),
    results,
  ];
}

function decisionFinder() {
  const id = input("id", { placeholder: "Decision id", "aria-label": "Decision id", required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = link(`audit/${encodeURIComponent(id.value.trim())}`);
  };
  return h("form.row", { onsubmit }, h("div", id), h("button.button", icon("search"), "Open"));
}

async function records() {
  const { since, until, ...others } = current().filters;
  const inUtc = (time) => time && `${time}:00Z`;
  const query = { ...others, since: inUtc(since), until: inUtc(until), limit: 50 };
  const table = recordTable();
  const footer = await paged("audit", query, table.add, (shown) => counted(shown, "record"));
  if (footer) return h(".card.flush", table, footer);
  return empty("audit", "No records match", "Names and ids must be whole, and in the same letter case.");
}
