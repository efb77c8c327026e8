// Users' questions and answers.

import { send } from "../api.js";
import { h } from "../dom.js";

/** `spans` are the stretches to mark, in code points. */
export function question(label, text, spans = []) {
  const characters = [...text];
  const slice = (start, end) => characters.slice(start, end).join("");
  const pieces = [];
  let done = 0;
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    if (end <= done) continue;
    // Neighbouring words share one mark.
    if (pieces.length && !slice(done, start).trim()) pieces.at(-1).append(slice(done, end));
    else pieces.push(slice(done, start), h("mark", slice(start, end)));
    done = end;
  }
  return h("div", h("span.label", label), h("p.question", writing(text), pieces, slice(done)));
}

export function answer(label, value) {
  const shown =
    typeof value === "string" ? h("p.answer", writing(value), value) : h("pre.answer", JSON.stringify(value, null, 2));
  return h("div", h("span.label", label), shown);
}

export const oneLine = (value) => (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 300);

/** Attributes for a text. Without the language, a browser may draw Japanese in Chinese letterforms. */
export const writing = (text) => ({ dir: "auto", lang: /[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text) && "ja" });

/** The matcher's verdict, with the two texts in the form that its spans refer to. */
export async function compare(stored, asked) {
  const [a, b] = [stored, asked].map((text) => text.normalize("NFC").trim());
  return { a, b, ...(await send("POST", "compare", { a, b })) };
}
