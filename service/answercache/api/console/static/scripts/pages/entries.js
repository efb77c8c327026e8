import { current, link } from "../address.js";
import { h } from "../dom.js";
import { count, counted, shortHash } from "../format.js";
import { code, pageHead, relativeTime } from "../parts/blocks.js";
import { stateBadge } from "../parts/entry.js";
import { filterBar, namespaceFilter, textFilter } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { invalidateMany } from "../parts/invalidation.js";
import { empty, loaded } from "../parts/states.js";
import { itemLink, paged, table } from "../parts/table.js";
import { oneLine, writing } from "../parts/texts.js";

const COLUMNS = [
  ["Question and answer", texts, "wide"],
  ["State", stateBadge],
  ["Namespace", (entry) => entry.namespace],
  ["Tenant hash", (entry) => code(shortHash(entry.tenant_hash)), "soft"],
  ["Hits", (entry) => count(entry.hits), "number"],
  ["Stored", (entry) => relativeTime(entry.created_at), "number.soft"],
  ["Expires", (entry) => (entry.removed_at ? "–" : relativeTime(entry.expires_at)), "number.soft"],
];

export function entriesPage() {
  const results = loaded(entries);
  const invalidate = () => invalidateMany(current().filters, results.reload);
  const removed = h("input", {
    type: "checkbox",
    name: "include_removed",
    value: "true",
    checked: "include_removed" in current().filters,
  });
  return [
    pageHead(
      "Entries",
      "The answers that are stored, newest first.",
      h("button.button", { onclick: invalidate }, icon("bin"), "Invalidate…"),
    ),
    filterBar(results, [
      namespaceFilter(),
      textFilter("Tenant", "tenant"),
      textFilter("Source", "source"),
      textFilter("Tag", "tag"),
      textFilter("Principal", "principal"),
      h("label.check", removed, "Show removed"),
    ]),
    results,
  ];
}

async function entries() {
  const { filters } = current();
  const list = table(COLUMNS);
  const footer = await paged("entries", { ...filters, limit: 50 }, list.add, (shown) =>
    counted(shown, "entry", "entries"),
  );
  if (footer) return h(".card.flush", list, footer);
  if (Object.keys(filters).length)
    return empty("search", "No entries match", "Names must be whole, and in the same letter case.");
  return empty("entries", "Nothing is stored", [
    "Store an answer after a miss, or load an FAQ with ",
    code("answercache import"),
    ".",
  ]);
}

function texts({ entry_id, query, answer }) {
  const href = link(`entries/${entry_id}`);
  if (query === null) return itemLink(href, h("span.soft", "Text deleted"));
  return [itemLink(href, oneLine(query), writing(query)), h("small", writing(oneLine(answer)), oneLine(answer))];
}
