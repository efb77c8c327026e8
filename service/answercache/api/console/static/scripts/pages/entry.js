import { link } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, words } from "../format.js";
import { card, facts, itemHead, keyFacts, timeline } from "../parts/blocks.js";
import { entryText, findEvent, lifeOf, relatedRecords, stateBadge } from "../parts/entry.js";
import { icon } from "../parts/icons.js";
import { invalidateOne } from "../parts/invalidation.js";
import { loaded } from "../parts/states.js";

export function entryPage(id) {
  const content = loaded(async () => {
    const [entry, records] = await Promise.all([
      get(`entries/${id}`),
      relatedRecords("Latest decisions", { entry_id: id }),
    ]);
    const event = await findEvent(entry.event_id, entry.namespace);
    const onclick = () => invalidateOne(entry, content.reload);
    const aside = entry.query !== null && h("button.button", { onclick }, icon("bin"), "Invalidate…");
    return h(
      ".wide-narrow",
      h(".stack", h(".card", h("header.row.apart", stateBadge(entry), aside), entryText(entry)), records),
      h(
        ".stack",
        card("Its life", timeline(lifeOf(entry, event))),
        card("About", about(entry)),
        card("Key", facts(keyFacts(entry))),
      ),
    );
  });
  return [itemHead("entries", "Entries", "Entry", id), content];
}

function about({ query, sources, tags, risk, hits }) {
  const links = (filter, names) =>
    h(
      ".row",
      names.map((name) => h("a.tag", { href: link("entries", { [filter]: name }) }, name)),
    );
  const restsOn = sources === null ? "Not stated, so any document" : sources.length ? links("source", sources) : "None";
  return facts({
    Hits: count(hits),
    Sources: query === null ? null : restsOn,
    Tags: tags?.length ? links("tag", tags) : null,
    Risk: risk.map(words).join(", ") || "None found",
  });
}
