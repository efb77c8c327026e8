// Loading, having nothing to show, and failing.

import { fill, h } from "../dom.js";
import { capitalised } from "../format.js";
import { icon, medal } from "./icons.js";

const TOAST_MS = 6_000;

export const toasts = h(".toasts", { role: "status" });

/** An element that shows what `load` gives. `reload()` asks again, and only the latest answer is shown. */
export function loaded(load) {
  const element = h(".stack", h(".loading"));
  let latest = 0;
  element.reload = async () => {
    const mine = ++latest;
    element.ariaBusy = "true";
    const content = await load().catch((error) => failure(error, element.reload));
    if (mine === latest) fill(element, content).ariaBusy = "false";
  };
  element.reload();
  return element;
}

export function empty(iconName, title, advice, action, tone = "slate") {
  return h(".card.empty", medal(iconName, tone), h("h2", title), h("p.soft", advice), action);
}

function failure(error, retry) {
  const known = {
    403: ["lock", "This key may not see that"],
    404: ["search", "Not found"],
    422: ["alert", "Check what you entered"],
  }[error.status];
  const card = known
    ? empty(...known, messageOf(error), null, "amber")
    : empty("alert", "That did not load", messageOf(error), h("button.button", { onclick: retry }, "Try again"), "red");
  card.role = "alert";
  return card;
}

export const messageOf = (error) => capitalised(error.message).replace(/\.?$/, ".");

export function notice(tone, ...content) {
  return h(`.notice.${tone}`, icon(tone === "green" ? "check" : "alert"), h("div", content));
}

export function toast(message, tone = "green") {
  const shown = toasts.appendChild(notice(tone, message));
  setTimeout(() => shown.remove(), TOAST_MS);
}

/** An event handler that runs once at a time, and reports its failure. */
export function action(work, report = (error) => toast(messageOf(error), "red")) {
  return async (event) => {
    event.preventDefault();
    const control = event.submitter ?? event.currentTarget;
    if (control.ariaBusy === "true") return;
    control.ariaBusy = "true";
    await work().catch(report);
    control.ariaBusy = "false";
  };
}
