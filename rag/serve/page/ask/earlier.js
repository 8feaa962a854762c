// The list of this tab's earlier conversations.
import { showDialog } from "../dialog.js";
import { $, button, element, faint, quietButton } from "../dom.js";
import { t } from "../language.js";

// Resolves to the conversation to reopen, or to null.
export async function chooseEarlier(conversations, onDiscard) {
  let chosen = null;
  const close = () => $("earlier-dialog").close();

  function rowOf(turns) {
    const { question } = turns[0];
    const open = () => {
      chosen = turns;
      close();
    };
    const discard = () => {
      const neighbour = row.nextElementSibling ?? row.previousElementSibling;
      onDiscard(turns);
      row.remove();
      if (neighbour) neighbour.firstChild.focus();
      else close();
    };
    const row = element(
      "li",
      {},
      button([question, element("small", {}, t("questionCount", turns.length))], open, { className: "reopen" }),
      quietButton(t("delete"), discard, { ariaLabel: `${t("delete")} ${question}` }),
    );
    return row;
  }

  const body = [element("ul", {}, conversations.map(rowOf)), faint(t("keptInTab"))];
  await showDialog({ id: "earlier-dialog", title: t("earlierTitle"), body });
  return chosen;
}
