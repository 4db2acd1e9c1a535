// Says an error in the page's language, with what to do about it.

import { byId, element, fill, notice, tell } from "./dom.js";
import { hasWord, isEnglish, word } from "./words.js";

// One code of the server's covers several causes, which its message tells apart.
const CAUSES = {
  unreadable_document: {
    empty: /is empty/,
    damaged: /damaged|cut short/,
    encoding: /UTF-8/,
    locked: /locked|encrypted/,
    pages: /were asked for/,
    format: /not a document|are not read/,
    limit: /limit|too large/,
    searchable: /searchable PDF/,
  },
  invalid_value: {
    ambiguous: /is ambiguous/,
    option: /^(lang|encoding|budget|budget_tokens|pages): /,
    value: /^(?!field )[^:]+: ['"]/,
    price: /needs a price/,
    served: /only a served model/,
    fields: /field|schema/i,
  },
};

function nameOf({ code, message }) {
  const [cause] = Object.entries(CAUSES[code] ?? {}).find(([, sign]) => sign.test(message)) ?? [code];
  return hasWord(`error.${cause}`) ? cause : "other";
}

export const errorTitle = (error) => word(`error.${nameOf(error)}`);

export function errorNotice(error) {
  return notice("bad", errorTitle(error), word(`advice.${nameOf(error)}`), serverWords(error.message));
}

/** They are English, so in another language they are folded away. */
export function serverWords(message) {
  if (!message || isEnglish()) return message;
  return element("details", {}, element("summary", {}, word("details")), element("span", { lang: "en" }, message));
}

/** For an error that has no place of its own on the page. */
export function complain(error) {
  if (error.name !== "AbortError") tell(errorNotice(error));
}

/** Runs what a person has asked for. The message about the last thing that they asked for goes away. */
export function attempt(action) {
  fill(byId("trouble"));
  return Promise.resolve().then(action).catch(complain);
}
