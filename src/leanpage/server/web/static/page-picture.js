// A page's picture, with boxes over it in the page's own frame.

import { limiter, picture } from "./api.js";
import { byId, element, shape } from "./dom.js";
import { errorNotice } from "./errors.js";
import { word } from "./words.js";

const BOX_MARGIN = 0.004; // of the page's width, so that a box does not touch its print
const CLOSE_UP = { width: 0.45, margin: 0.025 }; // also of the page's width
const loading = limiter(2);

/** So that a long document costs only the pictures that are looked at. */
export function whenNear(node, signal, act) {
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      act();
    },
    { rootMargin: "100%" },
  );
  observer.observe(node);
  signal.addEventListener("abort", () => observer.disconnect());
}

/** If the picture cannot be had, `node` says why. If it needs a password, the file's view is told. */
export function loadPicture(node, path, signal, show) {
  loading(() => picture(path, signal)).then(show, (error) => {
    if (signal.aborted) return;
    node.prepend(errorNotice(error));
    if (error.code === "password") byId("file-view").dispatchEvent(new Event("locked"));
  });
}

export class PagePicture {
  #page;
  #drawing;
  #url; // a promise

  /** Fetches the picture. */
  load;

  constructor(page, signal) {
    const { width, height } = (this.#page = page);
    this.#drawing = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" });
    this.node = element("div", { class: "page-picture" }, this.#drawing);
    this.node.style.setProperty("--ratio", width / height);
    this.#url = new Promise((resolve) => (this.load = () => loadPicture(this.node, page.picture, signal, resolve)));
    this.clear();
    this.relabel();
  }

  relabel() {
    this.#drawing.ariaLabel = word("pictureOf", { number: this.#page.number });
  }

  clear() {
    this.#drawing.replaceChildren(this.#drawing.firstChild ?? this.#image());
  }

  addBox(box, reader, listeners) {
    return this.#drawing.appendChild(this.#box(box, { "data-reader": reader, ...listeners }));
  }

  /** Lights this one box, or none. */
  mark(box, reader) {
    this.#drawing.querySelector(".lit")?.remove();
    if (box) this.#drawing.firstChild.after(this.#box(box, { "data-reader": reader, class: "box lit" }));
  }

  /** The box and what is printed around it, large enough to read. */
  closeUp(box, reader) {
    const [left, top, right, bottom] = box;
    const margin = CLOSE_UP.margin * this.#page.width;
    const width = Math.max(right - left + 2 * margin, CLOSE_UP.width * this.#page.width);
    const start = Math.max(Math.min(right + 2 * margin, this.#page.width) - width, 0); // a label is mostly on the left
    const viewBox = `${Math.min(start, left - margin)} ${top - margin} ${width} ${bottom - top + 2 * margin}`;
    const marked = this.#box(box, { "data-reader": reader, class: "box lit" });
    return shape("svg", { viewBox, class: "close-up", "aria-hidden": true }, this.#image(), marked);
  }

  #image() {
    const image = shape("image", { width: this.#page.width, height: this.#page.height, preserveAspectRatio: "none" });
    this.#url.then((url) => image.setAttribute("href", url));
    return image;
  }

  #box([left, top, right, bottom], attributes) {
    const margin = BOX_MARGIN * this.#page.width;
    const size = { width: right - left + 2 * margin, height: bottom - top + 2 * margin };
    return shape("rect", { class: "box", x: left - margin, y: top - margin, rx: margin / 2, ...size, ...attributes });
  }
}
