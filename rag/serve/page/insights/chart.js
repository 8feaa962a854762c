// Questions a day, stacked by outcome. Each outcome has its own pattern, and the figures are also a table.
import { element, joined } from "../dom.js";
import { t } from "../language.js";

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

export function chartOf({ by_day: days, outcomes }) {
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
