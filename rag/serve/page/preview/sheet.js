// A page as its picture, with the quote's rectangles over it; or as its text where it has none.
import * as api from "../api.js";
import { $, element } from "../dom.js";

const READABLE_WIDTH = 900; // in pixels, for a page of ordinary print
const ZOOM = 2;
const MARGIN = 8; // in pixels, left around the marked lines

export async function sheetOf(view) {
  const picture = await api.getFile("page/image", { file: view.file, page: view.page });
  const image = element("img", { src: URL.createObjectURL(picture), alt: view.text });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const marks = view.highlights.map((box) => {
    const [left, top, width, height] = box.map((share) => `${100 * share}%`);
    const mark = element("div", { className: "highlight" });
    Object.assign(mark.style, { left, top, width, height });
    return mark;
  });
  return element("div", { className: "sheet" }, image, marks);
}

// The text before the quote, the quote, and the text after it.
function splitAtQuote(view) {
  const characters = [...view.text]; // the server counts code points
  const [start, end] = view.quote_span ?? [0, 0];
  return [[0, start], [start, end], [end]].map((range) => characters.slice(...range).join(""));
}

export const markedTextOf = (view) => splitAtQuote(view)[1];

export function contextOf(view) {
  const [before, quote, after] = splitAtQuote(view);
  return element("div", { className: "context" }, before, quote && element("mark", {}, quote), after);
}

function boundsOf(marks) {
  const boxes = marks.map((mark) => mark.getBoundingClientRect());
  const [left, top] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])));
  const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...boxes.map((box) => box[side])));
  return new DOMRect(left, top, right - left, bottom - top);
}

// Zooming stops at the size at which the marked lines still fit, so that none is cut off.
// A close-up goes on to a size that can be read, and begins at the start of the mark.
export function showSheet(isZoomed, isCloseUp) {
  const body = $("preview-body");
  const sheet = body.querySelector(".sheet");
  const marks = [...sheet.querySelectorAll(".highlight")];
  sheet.style.width = "";
  if (isZoomed || isCloseUp) {
    const wanted = Math.max(ZOOM, READABLE_WIDTH / sheet.offsetWidth);
    const fitting = marks.length && !isCloseUp ? (body.clientWidth - 2 * MARGIN) / boundsOf(marks).width : wanted;
    sheet.style.width = `${100 * Math.max(1, Math.min(wanted, fitting))}%`;
  }
  if (!marks.length) return;
  const [marked, frame] = [boundsOf(marks), body.getBoundingClientRect()];
  const start = isCloseUp ? marks[0].getBoundingClientRect() : marked;
  const gap = (room, size) => Math.max(MARGIN, (room - size) / 2);
  body.scrollBy(
    start.left - frame.left - gap(body.clientWidth, start.width),
    marked.top - frame.top - gap(body.clientHeight, marked.height),
  );
}
