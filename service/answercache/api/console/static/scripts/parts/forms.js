// Fields, filter bars and dialogs.

import { changeFilters, current } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { action, messageOf, notice } from "./states.js";

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));
export const input = (name, attributes) =>
  h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });
export const valuesOf = (form) => Object.fromEntries(new FormData(form));

/** `choices` are pairs of a value and its label. */
export function select(name, choices, chosen) {
  return h(
    "select",
    { name },
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

/** Usable at once. The namespaces that the key can see are added when they arrive. */
export function namespaceSelect(chosen, everyValue = "") {
  const element = select("namespace", [[everyValue, "All namespaces"], ...(chosen ? [[chosen, chosen]] : [])], chosen);
  get("namespaces").then(
    ({ items }) =>
      element.append(
        ...items.filter(({ name }) => name !== chosen).map(({ name }) => h("option", { value: name }, name)),
      ),
    () => {}, // The page's own request fails in the same way, and says why.
  );
  return element;
}

export function segments(label, choices, chosen, choose) {
  const buttons = choices.map(([value, text]) => {
    const onclick = ({ currentTarget }) => {
      for (const button of buttons) button.ariaPressed = String(button === currentTarget);
      choose(value);
    };
    return h("button", { type: "button", "aria-pressed": String(value === chosen), onclick }, text);
  });
  return h(".segments", { role: "group", "aria-label": label }, buttons);
}

/** Keeps the address in step with its controls, and reloads `results` when one changes. */
export function filterBar(results, controls, { compact } = {}) {
  const onchange = ({ target }) => {
    changeFilters({ [target.name]: target.type === "checkbox" && !target.checked ? "" : target.value.trim() });
    results.reload();
  };
  const onsubmit = (event) => event.preventDefault();
  return h(compact ? "form.filters.compact" : "form.filters", { role: "search", onchange, onsubmit }, controls);
}

export const textFilter = (label, name, attributes) =>
  field(label, input(name, { value: current().filters[name], ...attributes }));
export const namespaceFilter = () => field("Namespace", namespaceSelect(current().filters.namespace));

/** A modal form. `submit` resolves to true when it is finished; its failure is shown in the dialog. */
export function dialog(title, content, submitButton, submit) {
  const trouble = h("div", { role: "alert", hidden: true });
  const onsubmit = action(
    async () => {
      trouble.hidden = true;
      if (await submit(valuesOf(form))) element.close();
    },
    (error) => (fill(trouble, notice("red", messageOf(error))).hidden = false),
  );
  const cancel = h("button.button", { type: "button", onclick: () => element.close() }, "Cancel");
  const form = h("form.stack", { onsubmit }, h("h2", title), content, trouble, h(".row.end", cancel, submitButton));
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, form);
  document.body.appendChild(element).showModal();
  return form;
}
