// Places in documents: their names, and the addresses that open them.
import { joined } from "./dom.js";
import { queryOf } from "./http.js";
import { t } from "./language.js";

const LONGEST_QUOTE = 600; // in an address: a proxy refuses 8 KB, and a Hangul letter takes nine bytes

// `turned` is the page, or the part, that the reader has turned to from the place itself.
export function linkTo({ file, page, quote, sentence, last_sentence, turned }) {
  const words = sentence && quote?.length > LONGEST_QUOTE ? null : quote;
  return `#cite?${queryOf({ file, page, quote: words, sentence, last_sentence, turned })}`;
}

export const linkToDiff = (old, current) => `#diff?${queryOf({ old, new: current })}`;

export const pageOf = ({ file, page }) => page && t(/\.(pptx?|odp)$/i.test(file) ? "slide" : "page", page);

export function placeOf(source) {
  const origin = source.url ?? source.file ?? t(`kind.${source.kind}`);
  const printed = source.printed_page && `(${t("printed", source.printed_page)})`;
  return joined([[origin, pageOf(source), printed].filter(Boolean).join(" "), source.section]);
}

export function remarksOn(source) {
  return joined([
    source.effective_date && t("effective", source.effective_date),
    !source.in_force && t("notInForce"),
    source.ocr && "OCR",
  ]);
}
