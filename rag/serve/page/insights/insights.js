// The Insights tab: what people ask, and where the documents leave them without an answer.
import * as api from "../api.js";
import { $, element, faint, fill, joined, option, problem, saveFile, working } from "../dom.js";
import { me } from "../identity.js";
import { t } from "../language.js";
import { linkTo } from "../links.js";
import { placeOf } from "../places.js";
import { drawWords, gapCard } from "./gaps.js";

// Questions a day, stacked by outcome. Each outcome has its own pattern, and the figures are also a table.

const OUTCOMES = ["sure", "partial", "likely", "none", "failed"];

const totalOf = (day) => OUTCOMES.reduce((sum, outcome) => sum + day[outcome], 0);
const nameOf = (outcome) => t(`outcome.${outcome}`);

function barOf(day, tallest) {
  const present = OUTCOMES.filter((outcome) => day[outcome]);
  const segments = present.map((outcome) => {
    const segment = element("div", { className: `pattern ${outcome}` });
    segment.style.height = `${(100 * day[outcome]) / tallest}%`;
    return segment;
  });
  const title = joined([day.day, ...present.map((outcome) => `${nameOf(outcome)} ${day[outcome]}`)]);
  return element("div", { className: "bar", title }, segments);
}

function legendOf(outcomes) {
  const items = OUTCOMES.map((outcome) =>
    element("li", {}, element("span", { className: `pattern ${outcome}` }), nameOf(outcome), element("b", {}, `${outcomes[outcome]}`)),
  );
  return element("ul", { className: "legend" }, items);
}

function tableOf(days) {
  const headers = [t("day"), ...OUTCOMES.map(nameOf), t("total")].map((text) => element("th", { scope: "col" }, text));
  const rows = days.filter(totalOf).map((day) => {
    const counts = [...OUTCOMES.map((outcome) => day[outcome]), totalOf(day)];
    return element("tr", {}, element("th", { scope: "row" }, day.day), counts.map((count) => element("td", {}, `${count}`)));
  });
  const table = element("table", {}, element("thead", {}, element("tr", {}, headers)), element("tbody", {}, rows));
  return element(
    "details",
    {},
    element("summary", {}, t("asTable")),
    element("div", { className: "scrolls", tabIndex: 0, role: "group", ariaLabel: t("byDay") }, table),
  );
}

function chartOf({ by_day: days, outcomes }) {
  const tallest = Math.max(1, ...days.map(totalOf));
  const ends = (className, first, last) => element("div", { className }, element("span", {}, first), element("span", {}, last));
  const chart = element(
    "div",
    { className: "chart", role: "img", ariaLabel: t("chartLabel", days[0].day, days.at(-1).day, tallest) },
    ends("counts", `${tallest}`, "0"),
    element("div", { className: "bars" }, days.map((day) => barOf(day, tallest))),
    ends("days", days[0].day, days.length > 1 && days.at(-1).day),
  );
  return [chart, legendOf(outcomes), tableOf(days)];
}

const PERIODS = [7, 30, 90, 365];
let days = 30;
let latest = 0;

// No period is longer than questions are kept.
function drawPeriods() {
  const periods = [...new Set(PERIODS.map((period) => Math.min(period, me.log.days)))];
  days = Math.min(days, me.log.days);
  fill($("period"), periods.map((period) => option(period, t("lastDays", period)))).value = days;
}

function figuresOf({ total, outcomes, thumbs }) {
  const figures = [
    ["questionsAsked", total],
    ["shareAnswered", `${Math.round((100 * outcomes.sure) / total)}%`],
    ["thumb.up", thumbs.up],
    ["thumb.down", thumbs.down],
  ];
  const items = figures.map(([name, value]) => element("div", { className: "card" }, element("dt", {}, t(name)), element("dd", {}, `${value}`)));
  return element("dl", { className: "figures" }, items);
}

function topicItem(topic) {
  const counts = joined([t("questionCount", topic.count), topic.unanswered && t("unansweredCount", topic.unanswered)]);
  const summary = element("summary", {}, element("b", {}, topic.label), " ", element("span", { className: "faint" }, counts));
  const questions = element("ul", { className: "questions" }, topic.questions.map((question) => element("li", {}, question)));
  return element("li", { className: "topic" }, element("details", {}, summary, questions));
}

function citedItem(clause) {
  const count = element("span", { className: "marker" }, t("times", clause.count));
  const quote = element("q", { className: "excerpt" }, clause.quote);
  return element("li", {}, element("a", { className: "source", href: linkTo(clause) }, count, " ", element("b", {}, placeOf(clause)), quote));
}

const section = (name, ...children) => element("section", { id: `insights-${name}` }, element("h3", {}, t(name)), children);
const listOf = (items, className) => (items.length ? element("ul", { className }, items) : faint(t("noneInPeriod")));

function reportOf(insights) {
  if (!insights.total) return element("p", { className: "empty" }, t("noQuestions"));
  return [
    figuresOf(insights),
    section("byDay", element("div", { className: "card" }, chartOf(insights))),
    section("gaps", listOf(insights.gaps.map(gapCard), "stack")),
    section("topics", listOf(insights.topics.map(topicItem), "card")),
    section("cited", listOf(insights.cited.map(citedItem), "stack")),
  ];
}

function logIsOff() {
  const command = element("code", {}, "rag serve --log-questions");
  return element("div", { className: "empty" }, element("p", {}, t("logOff")), element("p", {}, t("logHowTo"), " ", command));
}

export async function drawInsights() {
  const request = ++latest;
  $("insights-tools").hidden = !me.log;
  fill($("export-problem"));
  fill($("insights"), me.log ? working(t("loading")) : logIsOff());
  if (!me.log) return;
  drawPeriods();
  drawWords();
  const report = await api.get("insights", { days }).then(reportOf, (error) => problem(error, drawInsights));
  if (request === latest) fill($("insights"), report);
}

$("period").onchange = () => {
  days = Number($("period").value);
  drawInsights();
};
for (const kind of ["csv", "jsonl"]) {
  $(`export-${kind}`).onclick = async () => {
    fill($("export-problem"));
    try {
      saveFile(await api.getFile("insights/export", { days, kind }), `questions.${kind}`);
    } catch (error) {
      fill($("export-problem"), problem(error));
    }
  };
}
