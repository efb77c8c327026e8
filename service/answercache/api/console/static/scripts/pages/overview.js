import { changeFilters, current, link } from "../address.js";
import { download, get } from "../api.js";
import { h } from "../dom.js";
import { clock, day } from "../format.js";
import { pageHead } from "../parts/blocks.js";
import { filterBar, namespaceFilter, segments, textFilter } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { action, empty, loaded } from "../parts/states.js";
import { PREFIX, RESPONSE } from "../vocabulary.js";
import { prefixSection } from "./overview-prefix.js";
import { responseSection } from "./overview-response.js";

const RANGES = new Map([
  ["1h", { label: "Hour", period: "minute", length: 60_000, periods: 60, tick: clock }],
  ["24h", { label: "Day", period: "hour", length: 3_600_000, periods: 24, tick: clock }],
  ["7d", { label: "Week", period: "day", length: 86_400_000, periods: 7, tick: day }],
  ["30d", { label: "Month", period: "day", length: 86_400_000, periods: 30, tick: day }],
]);

export function overviewPage() {
  const results = loaded(figures);
  const chooseRange = (range) => {
    changeFilters({ range });
    results.reload();
  };
  const saveCsv = action(() => download("stats", { ...view().query, format: "csv" }, "answercache-stats.csv"));
  return [
    pageHead(
      "Overview",
      "Each layer, over time in UTC.",
      filterBar(results, [namespaceFilter(), textFilter("Tenant", "tenant", { placeholder: "All tenants" })], {
        compact: true,
      }),
      segments(
        "The last",
        [...RANGES].map(([name, { label }]) => [name, label]),
        view().name,
        chooseRange,
      ),
      h("button.button", { onclick: saveCsv, "aria-label": "Download as CSV" }, icon("download"), "CSV"),
    ),
    results,
  ];
}

/** The chosen range, the start of each of its periods, and the query for them. */
function view() {
  const { namespace, tenant, range: asked } = current().filters;
  const name = RANGES.has(asked) ? asked : "24h";
  const range = RANGES.get(name);
  const first = Math.floor(Date.now() / range.length) - range.periods + 1;
  const starts = Array.from({ length: range.periods }, (_, place) => (first + place) * range.length);
  return {
    name,
    range,
    starts,
    query: { namespace, tenant, since: new Date(starts[0]).toISOString(), group_by: range.period },
  };
}

async function figures() {
  const { range, starts, query } = view();
  const stats = await get("stats", query);
  if (!stats.groups.length) {
    const tryIt = h("a.button", { href: link("playground") }, "Try the playground");
    return empty(
      "overview",
      "No traffic in this period",
      "Lookups appear here the moment that they are made. Try a longer period, or fewer filters.",
      tryIt,
    );
  }
  const byStart = new Map(stats.groups.map((group) => [Date.parse(group.period), group.layers]));
  const periods = starts.map((start) => ({
    tick: range.tick(start),
    title: range.period === "day" ? day(start) : `${day(start)}, ${clock(start)}`,
  }));
  const layer = (name) => ({
    total: stats.layers[name],
    periods,
    series: (title, tone, pick, absent = 0) => ({
      name: title,
      tone,
      values: starts.map((start) => (byStart.has(start) ? pick(byStart.get(start)[name]) : null) ?? absent),
    }),
  });
  return [responseSection(layer(RESPONSE)), prefixSection(layer(PREFIX), stats.unread_prefixes)];
}
