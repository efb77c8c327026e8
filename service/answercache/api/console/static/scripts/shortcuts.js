// Keys that work on every page. An element takes one by naming it in `aria-keyshortcuts`.

export function listenForShortcuts() {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input, textarea, select, dialog")) return;
    const item = target.closest("[data-item]");
    const named = `[aria-keyshortcuts="${CSS.escape(key)}"]`;

    if (key === "j" || key === "k") {
      const items = [...document.querySelectorAll("[data-item]")];
      items[items.indexOf(item) + (key === "j" ? 1 : -1)]?.focus();
    } else if (key === "/") {
      event.preventDefault();
      document.querySelector("main :is(input, textarea)")?.focus();
    } else if (!event.repeat) {
      const control = item?.querySelector(named) ?? document.querySelector(`nav ${named}`);
      if (control) event.preventDefault();
      control?.click();
    }
  });
}
