// The empty page: how many documents there are, and questions that they answer.
import * as api from "../api.js";
import { catalog, isIndexed, loadCatalog, onCatalog } from "../catalog.js";
import { $, button, element, fill, narrowScreen, problem } from "../dom.js";
import { mayEdit } from "../identity.js";
import { language, t } from "../language.js";
import { ask } from "./conversation.js";
import { scope, scopeEvents } from "./scope.js";

const MOST_FILES = 12; // that examples are drawn from
let examplesAreOf = null;

function exampleOf(question) {
  const choose = () => {
    ask(question);
    // On a phone, the composer would bring up the keyboard over the answer.
    (narrowScreen.matches ? $("turns").lastElementChild : $("question")).focus();
  };
  return element("li", {}, button(question, choose));
}

// The page is whole without examples, so their failure is not worth a message.
async function loadExamples() {
  const asked = scope;
  const within = { folder: scope?.folder, file: scope?.files?.slice(0, MOST_FILES) };
  const { questions } = await api.get("examples", within).catch(() => ({ questions: [] }));
  if (asked === scope) fill($("examples"), questions.map(exampleOf));
}

scopeEvents.addEventListener("changed", loadExamples);

onCatalog(() => {
  if (catalog.error) return fill($("holdings"), problem(catalog.error, loadCatalog));
  const files = catalog.documents.filter(isIndexed).map((entry) => entry.file);
  const nothing = t(mayEdit() ? "nothingYet" : "nothingForYou");
  fill($("holdings"), element("a", { href: "#documents" }, files.length ? t("holdings", files.length) : nothing));
  const source = [language, ...files].join("\n");
  if (examplesAreOf !== source) loadExamples();
  examplesAreOf = source;
});
