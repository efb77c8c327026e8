// Invalidating. The button that removes entries appears only after a dry run of exactly the same request.

import { send } from "../api.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { dialog, field, input, namespaceSelect, select } from "./forms.js";
import { notice, toast } from "./states.js";

// The selector's field, its label, and the filter of the entries page that suggests its value.
const KINDS = [
  ["sources", "Source", "source"],
  ["tags", "Tag", "tag"],
  ["principal", "Principal", "principal"],
  ["actor", "Actor", "actor"],
  ["group", "Group"],
  ["model_ref", "Model"],
  ["prompt_version", "Prompt version"],
  ["tool_version", "Tool version"],
  ["policy_version", "Policy version"],
  ["corpus_version", "Corpus version"],
  ["all", "Everything"],
];
const LISTS = ["sources", "tags"];

export function invalidateMany(filters, done) {
  const [suggested, , filter] = KINDS.find(([, , name]) => name && filters[name]) ?? KINDS[0];
  const kind = select("kind", KINDS, suggested);
  const value = input("value", { required: true, value: filters[filter] });
  kind.addEventListener("change", () => (value.disabled = kind.value === "all"));
  const fields = h(
    ".halves",
    field("Namespace", namespaceSelect(filters.namespace, "*")),
    field("Tenant", input("tenant", { placeholder: "Every tenant", value: filters.tenant })),
    field("Select by", kind),
    field("Value", value),
  );
  previewThenInvalidate("Invalidate entries", fields, done, (form) => {
    const selected = form.kind === "all" ? true : LISTS.includes(form.kind) ? [form.value] : form.value;
    return { namespace: form.namespace, match: { [form.kind]: selected, ...(form.tenant && { tenant: form.tenant }) } };
  });
}

export function invalidateOne({ namespace, entry_id }, done) {
  previewThenInvalidate("Invalidate this entry", null, done, () => ({
    namespace,
    match: { entry_ids: [entry_id] },
  })).requestSubmit();
}

function previewThenInvalidate(title, fields, done, requestFrom) {
  const preview = h("div", { role: "status" });
  const button = h("button");
  let previewed;

  function offer(request, result) {
    previewed = request && JSON.stringify(request);
    button.className = request ? "button danger" : "button primary";
    fill(button, request ? `Invalidate ${entries(result)}` : "Preview");
    fill(
      preview,
      request ? describe(request, result) : h("p.soft", "A preview counts the entries, and removes nothing."),
    );
  }

  async function submit(form) {
    const request = requestFrom(form);
    if (JSON.stringify(request) !== previewed) {
      offer(request, await send("POST", "invalidations", { ...request, dry_run: true }));
      return false;
    }
    const result = await send("POST", "invalidations", { ...request, reason: form.reason.trim() || undefined });
    toast(`Invalidated ${entries(result)}.`);
    done();
    return true;
  }

  offer(null);
  fields?.addEventListener("input", () => offer(null));
  const reason = field("Reason", input("reason", { placeholder: "Optional. Kept with the event." }));
  const form = dialog(title, [fields, reason, preview], button, submit);
  // Enter in a field previews. It must not go on to remove things when it is pressed twice.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && previewed && event.target.matches("input, select")) event.preventDefault();
  });
  // Nor must the second half of a double click on Preview.
  button.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  return form;
}

const entries = (result) => counted(result.invalidated, "entry", "entries");

function describe({ match }, result) {
  return notice(
    result.invalidated ? "amber" : "slate",
    h("strong", `This would remove ${entries(result)}.`),
    result.invalidated > 0 && " Questions and answers are deleted for good.",
    match.sources && " Entries stored without sources may rest on any document, so they are included.",
  );
}
