// The audit: a pasted reply with each sentence marked, and the clause behind each mark.
import * as api from "./api.js";
import { asOf } from "./as-of.js";
import { sourceCard } from "./ask/answer.js";
import { $, element, faint, fill, joined, note, problem, working } from "./dom.js";
import { t } from "./language.js";
import { linkTo } from "./links.js";

let checked = null;
let isChecking = false;

function findingCard(finding) {
  const { mark } = finding;
  const sources = [...finding.citations, ...finding.related];
  const sentence = sources.length
    ? element("a", { className: "sentence", href: linkTo(sources[0]) }, finding.text)
    : element("span", { className: "sentence" }, finding.text);
  return element(
    "li",
    { className: `finding ${mark}` },
    element("p", { className: `status ${mark}` }, t(mark)),
    sentence,
    finding.conditions.map((text) => note(t("condition", text))),
    finding.reason && faint(finding.reason),
    sources.map(sourceCard),
  );
}

export function drawFindings() {
  if (!checked) return;
  const { findings, day } = checked;
  const passed = findings.filter((finding) => finding.mark === "supported").length;
  const summary = findings.length ? t("confirmedOf", `${passed} / ${findings.length}`) : t("onlyCourtesies");
  fill($("findings"), element("p", {}, joined([summary, day && t("asOfDay", day)])), element("ol", {}, findings.map(findingCard)));
}

async function check() {
  if (isChecking) return;
  const day = asOf;
  checked = null;
  $("run-check").ariaDisabled = isChecking = true; // `disabled` would drop the focus
  fill($("findings"), working(t("checking")));
  try {
    checked = { ...(await api.check({ text: $("reply").value, as_of: day })), day };
    drawFindings();
  } catch (error) {
    fill($("findings"), problem(error, check));
  }
  $("run-check").ariaDisabled = isChecking = false;
}

$("check-form").onsubmit = (event) => {
  event.preventDefault();
  check();
};
