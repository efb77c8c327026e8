import { changeFilters, current, link } from "../address.js";
import { download, send } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, score } from "../format.js";
import { badge, code, pageHead, relativeTime } from "../parts/blocks.js";
import { filterBar, namespaceFilter, segments } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { action, empty, loaded } from "../parts/states.js";
import { paged } from "../parts/table.js";
import { answer, compare, question } from "../parts/texts.js";

export function reviewsPage() {
  const results = loaded(queue);
  const show = (labelled) => {
    changeFilters({ labelled });
    results.reload();
  };
  const savePairs = action(() => download("reviews/pairs", { namespace: current().filters.namespace }, "pairs.jsonl"));
  return [
    pageHead(
      "Reviews",
      "Would the stored answer have been right for the later question?",
      filterBar(results, namespaceFilter(), { compact: true }),
      segments(
        "Show",
        [
          ["", "Waiting"],
          ["true", "Labelled"],
        ],
        current().filters.labelled ?? "",
        show,
      ),
      h("button.button", { onclick: savePairs }, icon("download"), "Labelled pairs"),
    ),
    results,
  ];
}

async function queue() {
  const { namespace, labelled = "false" } = current().filters;
  const list = h(".stack");
  const add = (reviews) => list.append(...reviews.map(reviewCard));
  const footer = await paged("reviews", { namespace, labelled, limit: 10 }, add, (shown) => counted(shown, "pair"));
  if (footer)
    return [
      h(
        "small",
        h("kbd", "J"),
        " and ",
        h("kbd", "K"),
        " move between pairs. A pair labelled different never matches.",
      ),
      list,
      footer,
    ];
  if (labelled === "true")
    return empty("reviews", "Nothing is labelled yet", [
      "Labelled pairs can be downloaded for ",
      code("answercache calibrate"),
      ".",
    ]);
  return empty(
    "check",
    "Nothing to review",
    "Near misses, and hits in shadow mode, appear here once their fresh answer has been stored.",
    null,
    "green",
  );
}

function reviewCard(review) {
  const { cached, fresh } = review;
  const sides = h(".halves");
  const showSides = (marks = {}) =>
    fill(
      sides,
      h(".stack", question("Stored question", cached.query, marks.differing_a), answer("Its answer", cached.answer)),
      h(".stack", question("Later question", fresh.query, marks.differing_b), answer("Its fresh answer", fresh.answer)),
    );
  showSides();
  // The marks need the lookup role. Without it the pair can still be read and labelled.
  compare(cached.query, fresh.query).then(showSides, () => {});

  const status = h("span", { role: "status" });
  const showLabel = (same) =>
    fill(status, same !== null && badge(same ? "labelled_same" : "labelled_different", same ? "green" : "red"));
  showLabel(review.same);
  const button = (same, text, key) => {
    const onclick = action(async () => {
      showLabel((await send("PUT", `reviews/${review.id}`, { same })).same);
      element.nextElementSibling?.focus();
    });
    return h(
      "button.button",
      { onclick, "aria-keyshortcuts": key },
      text,
      h("kbd", { "aria-hidden": "true" }, key.toUpperCase()),
    );
  };

  const about = h(
    "small",
    `${review.namespace} · confidence ${score(review.confidence)} · `,
    h("a", { href: link(`audit/${review.id}`) }, relativeTime(review.created_at)),
  );
  const element = h(
    "article.card",
    { tabindex: -1, "data-item": true },
    h(
      "header.row.apart",
      h(".row", badge(review.kind, review.kind === "shadow" ? "violet" : "amber"), about),
      h(".row", status, button(true, "Same", "s"), button(false, "Different", "d")),
    ),
    sides,
  );
  return element;
}
