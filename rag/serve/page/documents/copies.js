// An identical copy takes the place of a file that is removed or replaced, so the user is told first.
import * as api from "../api.js";
import { copiesOf, loadCatalog } from "../catalog.js";
import { showDialog } from "../dialog.js";
import { element, note } from "../dom.js";
import { t } from "../language.js";

// `action` is "remove" or "replace". Resolves to the copies that are to go too, or to null if cancelled.
export async function confirmWithCopies(action, file) {
  await loadCatalog();
  const copies = copiesOf(file);
  if (action === "replace" && !copies.length) return [];
  const alone = { text: t(copies.length ? `${action}Alone` : action), run: () => [] };
  const together = { text: t(`${action}WithCopies`), run: () => copies };
  return showDialog({
    id: "confirm-dialog",
    title: t(`${action}Title`),
    body: [
      element("p", {}, t(`${action}Question`, file)),
      copies.length && [note(t("copyWillAnswer")), element("ul", { className: "copies" }, copies.map((copy) => element("li", {}, copy)))],
    ],
    actions: copies.length ? [alone, together] : [alone],
  });
}

export async function removeAll(files) {
  for (const file of files) await api.remove(file);
}
