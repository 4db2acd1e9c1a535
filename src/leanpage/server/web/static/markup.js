// A block's HTML as elements. The server has escaped the document's text; this is the second lock.
// The string is parsed where nothing runs or loads, and only what is listed here is copied into the page.

const HTML = "http://www.w3.org/1999/xhtml";
const setOf = (names) => new Set(names.split(" "));
const ELEMENTS = {
  [HTML]: setOf(
    "p h1 h2 h3 h4 h5 h6 ul ol li table tbody tr th td pre code div span figure figcaption " +
      "br strong em sup sub a input",
  ),
  "http://www.w3.org/1998/Math/MathML": setOf(
    "math semantics annotation mrow mi mn mo mtext mspace msub msup msubsup munder mover munderover mfrac msqrt " +
      "mroot mtable mtr mtd mstyle mpadded mphantom menclose",
  ),
};
const ATTRIBUTES = setOf(
  "dir rowspan colspan checked display encoding mathvariant stretchy fence form accent linethickness columnalign " +
    "displaystyle scriptlevel width minsize maxsize movablelimits notation",
);
const CLASSES = setOf("formula marked marker caption footnote header footer math");
const LEVELS_ABOVE = 3; // the page's own headings: the product, the file and the page

const policy = window.trustedTypes?.createPolicy("inert", { createHTML: (html) => html });

export function inert(html) {
  const parsed = new DOMParser().parseFromString(policy?.createHTML(html) ?? html, "text/html");
  return [...parsed.body.childNodes].map(copied);
}

function copied(node) {
  if (!ELEMENTS[node.namespaceURI]?.has(node.localName)) return node.textContent;
  if (node.localName === "br") return "\n"; // the style sheet says where lines are kept
  const copy = document.createElementNS(node.namespaceURI, node.localName);
  for (const { name, value } of node.attributes) {
    if (ATTRIBUTES.has(name) || (name === "class" && CLASSES.has(value))) copy.setAttribute(name, value);
  }
  if (node.localName === "input") Object.assign(copy, { type: "checkbox", disabled: true });
  if (/^h\d$/.test(node.localName)) copy.ariaLevel = Number(node.localName[1]) + LEVELS_ABOVE;
  if (node.localName === "a" && /^(https?:\/\/|mailto:)/i.test(node.getAttribute("href"))) {
    Object.assign(copy, { href: node.getAttribute("href"), target: "_blank", rel: "noopener noreferrer" });
  }
  for (const child of node.childNodes) copy.append(copied(child));
  return copy;
}
