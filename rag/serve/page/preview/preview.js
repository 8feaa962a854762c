// The document behind a citation. The address stands for its whole state, so any view can be linked to.
import * as api from "../api.js";
import { entryOf, followed, hasNewText, onCatalog } from "../catalog.js";
import { $, copy, fill, narrowScreen, note, problem, working } from "../dom.js";
import { t } from "../language.js";
import { linkTo } from "../links.js";
import { drawOutline, hideOutline, readerOf } from "./reader.js";
import { contextOf, markedTextOf, sheetOf, showSheet } from "./sheet.js";

let latest = 0;
let opener = null;
let shownFile = null;

const wantsMark = (place) => Boolean(place.quote || place.sentence);

// On another page than its own, only the sentence is asked for: the quote might also stand elsewhere.
function pageRequest({ turned, ...place }) {
  return turned && turned !== place.page ? { ...place, page: turned, quote: null } : place;
}

async function pageContent(place, view) {
  const sheet = view.has_image && (await sheetOf(view));
  const isUnmarked = view.quote_span && !view.highlights.length;
  const isAtPlace = !place.turned || place.turned === place.page;
  const isAbsent = isAtPlace && wantsMark(place) && !view.quote_span;
  return {
    parts: [(!sheet || isUnmarked) && contextOf(view), sheet],
    notes: [view.changed && "changed", view.ocr && "ocr", isAbsent && "quoteAbsent"],
    markedText: view.highlights.length ? (isAtPlace && place.quote) || markedTextOf(view) : "",
    hasImage: view.has_image,
    position: view.page,
    last: view.pages,
    turnsFrom: isAbsent ? { file: view.file } : { ...place, page: place.page ?? (place.turned ? null : view.page) },
  };
}

async function readerContent(place) {
  const { turned, page, ...wanted } = place;
  const reader = await api.get("reader", { ...wanted, part: turned ?? (wantsMark(place) ? null : page) });
  return {
    parts: readerOf(reader.blocks),
    notes: [reader.changed && "changed", !turned && wantsMark(place) && !reader.found && "placeAbsent"],
    markedText: "",
    isReader: true,
    position: reader.part,
    last: reader.parts,
    turnsFrom: place,
  };
}

async function contentAt(place) {
  if (shownFile?.name === place.file && shownFile.isReader) return readerContent(place);
  const view = await api.get("page", pageRequest(place));
  return view.paged ? pageContent(place, view) : readerContent(place);
}

function drawTurning({ position, last, turnsFrom }) {
  $("preview-place").textContent = last > 1 ? `${position} / ${last}` : "";
  for (const [id, turned] of [["previous", position - 1], ["next", position + 1]]) {
    const exists = turned >= 1 && turned <= last;
    $(id).hidden = last <= 1;
    $(id).ariaDisabled = !exists; // `disabled` would drop the focus
    $(id).onclick = exists ? () => (location.hash = linkTo({ ...turnsFrom, turned })) : null;
  }
}

const isPressed = (id) => $(id).ariaPressed === "true";

function showMark() {
  $("preview-body").scrollTo(0, 0);
  if ($("preview-body").querySelector(".sheet")) showSheet(isPressed("zoom"), isPressed("close-up"));
  const mark = $("preview-body").querySelector("mark, tr.marked");
  mark?.scrollIntoView({ block: mark.offsetHeight > $("preview-body").clientHeight / 2 ? "start" : "center" });
}

function drawStanding() {
  const { superseded_by: successor, standing } = entryOf(shownFile?.name) ?? {};
  fill($("preview-standing"), successor ? note(t("readingSuperseded", successor)) : standing && note(t(`reading.${standing}`)));
}

function drawContent(content) {
  drawStanding();
  fill($("preview-notes"), content.notes.filter(Boolean).map((name) => note(t(name))));
  fill($("preview-body"), content.parts);
  $("preview-quote").textContent = content.markedText;
  $("zoom").hidden = !content.hasImage;
  $("close-up").hidden = !(content.hasImage && content.markedText && narrowScreen.matches);
  $("close-up").ariaPressed = false;
  if (narrowScreen.matches && content.markedText) $("zoom").ariaPressed = true;
  drawTurning(content);
}

function showName(file) {
  $("preview-title").textContent = $("preview-title").title = file ?? "";
  if (file && shownFile?.name === file) return;
  shownFile = null;
  drawStanding();
  drawTurning({ last: 0 });
  hideOutline();
}

// `findPlace` resolves to the place, with `moved` if a link's sentences could not be found again.
export async function openPreview(findPlace) {
  const request = ++latest;
  if (!$("preview").contains(document.activeElement)) {
    opener = document.activeElement;
    $("preview").hidden = false;
    $("preview").focus();
    if (opener.matches("main a")) opener.scrollIntoView({ block: "nearest" }); // its column has narrowed
  }
  $("previous").onclick = $("next").onclick = null;
  for (const id of ["preview-notes", "preview-quote"]) fill($(id));
  fill($("preview-body"), working(t("loading")));
  showName(shownFile?.name);
  let name = null;
  try {
    const { moved, ...place } = await findPlace();
    if (request !== latest) return;
    showName((name = place.file));
    const [content, headings] = await Promise.all([contentAt(place), shownFile?.headings ?? headingsOf(place.file)]);
    if (request !== latest) return;
    drawOutline(headings, place, { ...content, isNewFile: !shownFile, onToggle: showMark });
    shownFile = { name: place.file, isReader: content.isReader, headings };
    drawContent({ ...content, notes: [...content.notes, moved && "placeAbsent"] });
    showMark();
  } catch (error) {
    if (request !== latest) return;
    showName(name);
    fill($("preview-body"), problem(error, () => openPreview(findPlace)));
  }
}

// The document can be read without its outline.
async function headingsOf(file) {
  return (await api.get("outline", { file }).catch(() => ({ headings: [] }))).headings;
}

export function closePreview() {
  latest++;
  shownFile = null;
  if ($("preview").hidden) return;
  const hadFocus = $("preview").contains(document.activeElement) || document.activeElement === document.body;
  $("preview").hidden = true;
  $("zoom").ariaPressed = false;
  // The list of documents may have been redrawn since, with the same link in it.
  if (hadFocus) (opener.isConnected ? opener : document.getElementsByName(opener.name)[0])?.focus();
}

// The open document follows a change. Its successor opens at the top, since its sentences differ.
onCatalog(() => {
  const name = shownFile?.name;
  const entry = name && followed(name);
  if (name && hasNewText(name) && !entry) $("close").click();
  else if (entry && (entry.file !== name || hasNewText(name))) {
    shownFile = null;
    history.replaceState(history.state, "", linkTo({ file: entry.file }));
    window.dispatchEvent(new Event("hashchange")); // also if the address is the same as before
  }
  drawStanding();
});

$("link").onclick = () => copy(location.href);
$("zoom").onclick = () => {
  $("zoom").ariaPressed = !isPressed("zoom");
  $("close-up").ariaPressed = false;
  showMark();
};
$("close-up").onclick = () => {
  $("close-up").ariaPressed = !isPressed("close-up");
  showMark();
};
screen.orientation?.addEventListener("change", () => requestAnimationFrame(showMark));
