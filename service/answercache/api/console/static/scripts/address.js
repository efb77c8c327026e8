// The page and its filters live after the # of the address, so a view can be bookmarked and is never sent to a server.

import { queryString } from "./api.js";

export function current() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [section, id] = path.split("/");
  return { section: section || "overview", id, filters: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(path, filters) {
  const query = queryString(filters);
  return `#/${path}${query && `?${query}`}`;
}

/** Changes the address without redrawing the page, so that focus stays where it is. */
export function changeFilters(changes) {
  const { section, filters } = current();
  history.replaceState(null, "", link(section, { ...filters, ...changes }));
}

export const redraw = () => dispatchEvent(new HashChangeEvent("hashchange"));
