// What places in documents are called.
import { joined } from "./dom.js";
import { t } from "./language.js";

export const pageOf = ({ file, page }) => page && t(/\.(pptx?|odp)$/i.test(file) ? "slide" : "page", page);

export function fileAndPageOf(source) {
  const origin = source.url ?? source.file ?? t(`kind.${source.kind}`);
  const printed = source.printed_page && `(${t("printed", source.printed_page)})`;
  return [origin, pageOf(source), printed].filter(Boolean).join(" ");
}

const sectionOf = ({ section }) => section?.replace(/(?<=^| > )row (\d+)$/, (_, row) => t("sheetRow", row));

export const placeOf = (source) => joined([fileAndPageOf(source), sectionOf(source)]);

export function remarksOn(source) {
  return joined([
    source.effective_date && t("effective", source.effective_date),
    !source.in_force && t("notInForce"),
    source.ocr && "OCR",
  ]);
}
