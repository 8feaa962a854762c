// The words that have been added to the glossary, each of which can be taken back.
import * as api from "../api.js";
import { $, button, element, fill, toast } from "../dom.js";
import { t } from "../language.js";

function wordItem([word, term]) {
  const remove = async () => {
    await api.removeGlossaryWord(word, term).catch((error) => toast(error.message));
    await drawWords();
    ($("words").querySelector("button") ?? $("period")).focus();
  };
  const removal = Object.assign(button(t("remove"), remove), { className: "quiet", ariaLabel: `${t("remove")} ${word}` });
  return element("li", {}, `${word} → ${term} `, removal);
}

export async function drawWords() {
  const { words } = await api.get("glossary").catch(() => ({ words: [] }));
  fill($("words"), words.length && [element("h3", {}, t("addedWords")), element("ul", { className: "card" }, words.map(wordItem))]);
}
