// The frame, and which page is in it.

import { current, link, redraw } from "./address.js";
import { session } from "./api.js";
import { fill, h } from "./dom.js";
import { auditPage } from "./pages/audit.js";
import { decisionPage } from "./pages/decision.js";
import { entriesPage } from "./pages/entries.js";
import { entryPage } from "./pages/entry.js";
import { overviewPage } from "./pages/overview.js";
import { playgroundPage } from "./pages/playground.js";
import { reviewsPage } from "./pages/reviews.js";
import { signInPage } from "./pages/sign-in.js";
import { brand, icon } from "./parts/icons.js";
import { empty, toasts } from "./parts/states.js";
import { listenForShortcuts } from "./shortcuts.js";

const SECTIONS = new Map([
  ["overview", { title: "Overview", page: overviewPage }],
  ["playground", { title: "Playground", page: playgroundPage }],
  ["audit", { title: "Audit log", page: auditPage, itemPage: decisionPage }],
  ["entries", { title: "Entries", page: entriesPage, itemPage: entryPage }],
  ["reviews", { title: "Reviews", page: reviewsPage }],
]);

function draw(signedOutBecause) {
  if (!session.key()) {
    document.title = "answercache";
    fill(document.body, signInPage(redraw, signedOutBecause)).querySelector("input").focus();
    return;
  }
  const { section, id } = current();
  const { title = "Not found", page = notFound, itemPage = page } = SECTIONS.get(section) ?? {};
  const main = h("main", { tabindex: -1 }, h(".stack", id ? itemPage(id) : page()));
  const skip = h("button.button.skip", { onclick: () => main.focus() }, "Skip to the content");
  document.title = `${title} · answercache`;
  fill(document.body, skip, h(".shell", rail(section), main), toasts);
  main.focus();
  scrollTo(0, 0);
}

function rail(currentSection) {
  const links = [...SECTIONS].map(([name, { title }], place) =>
    h(
      "a.rail-item",
      { href: link(name), "aria-current": name === currentSection && "page", "aria-keyshortcuts": place + 1 },
      icon(name),
      title,
      h("kbd", { "aria-hidden": "true" }, place + 1),
    ),
  );
  const signOut = h("button.rail-item", { onclick: () => session.end() }, icon("leave"), "Sign out");
  return h("header.rail", h("div", brand(), h("nav", { "aria-label": "Pages" }, links), signOut));
}

function notFound() {
  return empty("search", "There is no such page", "Choose one from the menu.");
}

addEventListener("hashchange", () => draw());
session.addEventListener("end", (event) => draw(event.detail));
listenForShortcuts();
draw();
