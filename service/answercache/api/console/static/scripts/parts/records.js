// Audit records as a table.

import { link } from "../address.js";
import { h } from "../dom.js";
import { duration, moment, score, shortHash, words } from "../format.js";
import { LAYER_NAMES } from "../vocabulary.js";
import { outcomeBadge } from "./blocks.js";
import { itemLink, table } from "./table.js";

const COLUMNS = {
  time: ["Time (UTC)", (record) => itemLink(link(`audit/${record.decision_id}`), moment(record.decided_at))],
  outcome: ["Outcome", (record) => outcomeBadge(record.outcome)],
  reason: ["Reason", (record) => words(record.reason)],
  layer: ["Layer", (record) => LAYER_NAMES[record.layer] ?? "–", "soft"],
  namespace: ["Namespace", (record) => record.namespace],
  tenant: ["Tenant hash", (record) => h("code", shortHash(record.tenant_hash)), "soft"],
  model: ["Model", (record) => record.model_ref ?? "–", "soft"],
  confidence: ["Confidence", (record) => score(record.confidence), "number"],
  latency: ["Took", (record) => duration(record.latency_ms), "number"],
};

export const recordTable = (records) => table(Object.values(COLUMNS), records);

export function briefRecordTable(records) {
  return table([COLUMNS.time, COLUMNS.outcome, COLUMNS.reason, COLUMNS.confidence, COLUMNS.latency], records);
}
