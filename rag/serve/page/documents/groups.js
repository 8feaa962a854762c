// What an admin sees and sets: the accounts, and who may read a document.
import * as api from "../api.js";
import { baseName, catalog, loadCatalog } from "../catalog.js";
import { labelled, showDialog, tickBox } from "../dialog.js";
import { $, element, fill, joined, option } from "../dom.js";
import { maySetGroups, me } from "../identity.js";
import { t } from "../language.js";

let knownGroups = [];

export async function loadAccounts() {
  if (!me.is_admin) return;
  const { users, groups } = await api.get("users").catch(() => ({ users: [], groups: knownGroups }));
  const chosen = $("view-as").value;
  const describe = (user) => joined([user.name, user.is_admin && t("admin"), user.groups.join(", ")]);
  knownGroups = groups;
  fill($("view-as"), option("", t("myself")), users.map((user) => option(user.id, describe(user))));
  $("view-as").value = users.some((user) => user.id === chosen) ? chosen : "";
  $("view-as-field").hidden = users.length === 0;
}

// Where nobody can have a group, the page does not bother the admin with them.
export const usesGroups = () => maySetGroups() && (me.has_accounts || me.oidc || knownGroups.length > 0);

// A reader needs one group from each list.
export function describeAccess(access) {
  if (access.some((groups) => !groups.length)) return t("adminsOnly");
  const anyOf = (groups) => groups.join(t("or"));
  return access.map((groups) => (access.length > 1 && groups.length > 1 ? `(${anyOf(groups)})` : anyOf(groups))).join(t("and"));
}

// Hands `run` the groups, and whether everyone was chosen. It resolves as `showDialog` does.
// With `inheritText`, the first choice is to leave them to the server.
function pickGroups({ subject, current, inheritText, confirmText, run }) {
  const radio = (text, checked) => tickBox(text, { type: "radio", name: "audience", checked });
  const inherit = inheritText && radio(inheritText, true);
  const [everyone, some] = [radio(t("everyone"), !current.length && !inherit), radio(t("onlyGroups"), current.length > 0)];
  const boxes = [...new Set([...knownGroups, ...current])].map((group) => tickBox(group, { value: group, checked: current.includes(group) }));
  const others = element("input", { id: "other-groups", autocomplete: "off" });
  const choices = element(
    "div",
    { className: "group-choices", oninput: () => (some.control.checked = true) },
    boxes.length && element("div", { className: "picks", role: "group", ariaLabel: t("groups") }, boxes),
    labelled(t("otherGroups"), others),
  );

  let doubted = "";

  function chosen() {
    if (!some.control.checked) return [];
    const ticked = boxes.filter((box) => box.control.checked).map((box) => box.control.value);
    const groups = [...new Set([...ticked, ...others.value.split(",").map((name) => name.trim())])].filter(Boolean);
    if (!groups.length) throw new Error(t("noGroupChosen"));
    const unknown = groups.filter((group) => ![...knownGroups, ...current].includes(group)).join(", ");
    if (unknown && unknown !== doubted) throw new Error(t("unknownGroups", (doubted = unknown)));
    return groups;
  }

  return showDialog({
    id: "groups-dialog",
    title: t("whoMayRead"),
    body: [element("p", {}, subject), element("div", {}, inherit, everyone, some, choices)],
    actions: [{ text: confirmText, run: () => run(chosen(), everyone.control.checked) }],
  });
}

// Resolves to who may read files that are about to be uploaded, or to null if it was cancelled.
export async function audienceForUpload(files) {
  await Promise.all([loadAccounts(), loadCatalog()]);
  if (!usesGroups()) return { groups: [] };
  const subject = files.length === 1 ? files[0].name : t("fileAndMore", files[0].name, files.length - 1);
  const names = new Set(files.map((file) => file.name.normalize()));
  const replaced = catalog.documents.filter((entry) => entry.is_upload && names.has(baseName(entry.file)));
  const kept = [...new Set(replaced.flatMap((entry) => entry.groups))].join(", ");
  const inheritText = kept ? t("asBefore", kept) : t("asEarlierEdition");
  return pickGroups({ subject, current: [], inheritText, confirmText: t("upload"), run: (groups, everyone) => ({ groups, everyone }) });
}

export async function changeGroups({ file, groups }) {
  await loadAccounts();
  return pickGroups({ subject: file, current: groups, confirmText: t("save"), run: (chosen) => api.setGroups(file, chosen) });
}
