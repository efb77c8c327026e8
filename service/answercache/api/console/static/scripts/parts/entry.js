// An entry's text and its life, as the pages of a decision and of an entry both show them.

import { link } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { counted, fullMoment, words } from "../format.js";
import { STATE_TONES } from "../vocabulary.js";
import { badge, card } from "./blocks.js";
import { briefRecordTable } from "./records.js";
import { answer, question } from "./texts.js";

const RECENT = 8;

export const stateBadge = ({ state }) => badge(state, STATE_TONES[state]);

export function entryText(entry) {
  if (entry.query === null) return h("p.soft", "Its question and answer have been deleted.");
  return h(".stack", question("Question", entry.query), answer("Answer", entry.answer));
}

/** The invalidation with this id, or undefined. Ids are the sender's own, so another namespace may have used it too. */
export async function findEvent(eventId, namespace) {
  if (!eventId) return undefined;
  const { items } = await get("invalidations", { event_id: eventId });
  return items.find((event) => event.namespace === namespace || event.namespace === "*");
}

/** Steps for a timeline, each with its `time`. */
export function lifeOf(entry, event) {
  const stored = step(entry.created_at, "blue", "The answer was stored");
  if (entry.state === "live") return [stored, step(entry.expires_at, "slate", "It will expire")];
  if (entry.state === "expired") return [stored, step(entry.expires_at, "slate", "It expired")];
  return [
    stored,
    event
      ? eventStep(event)
      : step(entry.removed_at, STATE_TONES[entry.state], `It was ${words(entry.state).toLowerCase()}`),
  ];
}

export function eventStep(event) {
  const by = Object.values(event.match).flatMap(Object.keys).map(words).join(", ").toLowerCase();
  const name = h("a", { href: link("audit", { event_id: event.event_id }) }, event.event_id);
  const title = [
    "Invalidation ",
    name,
    ` removed ${counted(event.invalidated, "entry", "entries")}`,
    by && ` by ${by}`,
  ];
  return step(event.created_at, "red", [title, event.reason && `: “${event.reason}”`]);
}

export const step = (time, tone, title) => ({ time, tone, title, note: fullMoment(time) });

/** The latest audit records that match `filters`, as a card. Null if there are none but `except`. */
export async function relatedRecords(title, filters, except) {
  const { items } = await get("audit", { ...filters, limit: RECENT });
  const others = items.filter((record) => record.decision_id !== except);
  const aside = h("a", { href: link("audit", filters) }, "See all");
  return others.length ? card(title, briefRecordTable(others), { aside, flush: true }) : null;
}
