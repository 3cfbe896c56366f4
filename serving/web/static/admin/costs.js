import { el, fill } from "../widgets/dom.js";
import { barChart } from "./chart.js";
import { count, day, dollars, featureName, moment, percent, short } from "./format.js";
import { empty, field, figures, load, panel, screen, select, show, table } from "./screen.js";

const DAY_MS = 86_400_000;
const MEASURES = { knownCostUsd: ["Cost", dollars], totalTokens: ["Tokens", short], calls: ["Calls", short] };
const SUMS = {
  Calls: (row) => count(row.calls),
  "Tokens in": (row) => count(row.promptTokens),
  Cached: (row) => count(row.cachedTokens),
  "Tokens out": (row) => count(row.completionTokens),
  Cost: cost,
};

const report = el("div");
const period = select(
  { onchange: refresh },
  [7, 30, 90, 365].map((days) => [days, `Last ${days} days`]),
);
period.value = 30;
fill(screen, el("div", { class: "toolbar" }, field("Period", period)), report).ariaBusy = "false";
refresh();

function refresh() {
  show(report, async () => describe(await load("/admin/spend", { days: period.value })));
}

function cost({ costUsd, knownCostUsd }) {
  if (costUsd !== null) return dollars(costUsd);
  return knownCostUsd ? `over ${dollars(knownCostUsd)}` : "No price";
}

function describe(spend) {
  const { total, avoided } = spend;
  if (!spend.refreshedAt) return empty(spend.notice);
  const refreshed = el("p", { class: "hint" }, `As of ${moment(spend.refreshedAt)}. Days are UTC.`);
  if (!total?.calls && !avoided.length) return [empty("No model was called in this period."), refreshed];
  const sum = (name) => avoided.reduce((all, row) => all + row[name], 0);
  const models = { Feature: (row) => featureName(row.feature), Model: (row) => row.model, ...SUMS };
  return [
    total &&
      figures(
        [
          "Cost",
          cost(total),
          total.unpricedCalls && `${count(total.unpricedCalls)} calls have no known price`,
        ],
        ["Tokens", short(total.totalTokens), `${short(total.cachedTokens)} from the cache`],
        [
          "Model calls",
          count(total.calls),
          total.estimatedCalls && `${count(total.estimatedCalls)} with estimated usage`,
        ],
        [
          "Calls avoided",
          count(sum("avoidedCalls")),
          sum("graded") && `${percent(sum("avoidedCalls") / sum("graded"))} of grading`,
        ],
      ),
    spend.daily.length > 0 && [
      daily(spend),
      panel("By feature and model", table("Spend by model", models, spend.byModel, 2)),
    ],
    avoided.length > 0 && panel("Graded without a model", avoidedTable(avoided)),
    refreshed,
  ];
}

function daily(spend) {
  const chart = el("div");
  const measure = select(
    { "aria-label": "Measure", onchange: draw },
    Object.entries(MEASURES).map(([name, [label]]) => [name, label]),
  );
  if (!spend.total.knownCostUsd) measure.value = "totalTokens";
  const dates = Array.from(
    { length: spend.days },
    (_, index) => new Date(Date.now() - (spend.days - 1 - index) * DAY_MS),
  );
  const position = new Map(dates.map((date, index) => [date.toISOString().slice(0, 10), index]));

  function draw() {
    const series = new Map(
      spend.byModel.map(({ feature }) => [
        feature,
        { name: featureName(feature), values: dates.map(() => 0) },
      ]),
    );
    for (const row of spend.daily.filter((each) => position.has(each.day))) {
      series.get(row.feature).values[position.get(row.day)] += row[measure.value];
    }
    const [label, format] = MEASURES[measure.value];
    fill(
      chart,
      barChart({
        title: `${label} per day, by feature`,
        labels: dates.map(day),
        series: [...series.values()],
        format,
      }),
    );
  }

  draw();
  const numbers = table("Spend by day", { Day: (row) => day(row.day), ...SUMS }, spend.byDay);
  const details = el("details", { class: "more" }, el("summary", {}, "Show as a table"), numbers);
  return panel("By day", el("div", { class: "panel-control" }, measure), chart, details);
}

function avoidedTable(rows) {
  const columns = {
    Feature: (row) => featureName(row.feature),
    Graded: (row) => count(row.graded),
    "By a rule": (row) => count(row.byRule),
    "By a stored verdict": (row) => count(row.byStoredVerdict),
    "By an override": (row) => count(row.byOverride),
  };
  return table("Calls avoided", columns, rows);
}
