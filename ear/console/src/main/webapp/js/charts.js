import { byId } from "./dom.js";
import { count } from "./wording.js";

const HEIGHT = 150;
const LEAST_SPAN_SECONDS = 60;
const AXIS = { stroke: "#5b6b7a", grid: { stroke: "#e8edf1", width: 1 }, ticks: { show: false } };
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const WHOLE_STEPS = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();

const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString("en-GB");

/** The legend shows the value under the pointer, or else the latest. */
function legendValue(plot, value, series, index) {
  const shown = index === null ? plot.data[series]?.at(-1) : value;
  return shown == null ? "–" : count(Math.round(shown * 10) / 10);
}

function chart(container, lines) {
  const plot = new uPlot(
    {
      width: 0,
      height: HEIGHT,
      padding: [8, 32, 0, 0],
      cursor: { y: false, drag: { x: false }, sync: { key: "history" } },
      scales: {
        x: { range: (_, from, to) => [Math.min(from, to - LEAST_SPAN_SECONDS), to] },
        y: { range: (_, _least, most) => [0, Math.max(1, most) * 1.1] },
      },
      axes: [
        { ...AXIS, size: 26, space: 90, values: (_, ticks) => ticks.map(clock) },
        { ...AXIS, size: 46, space: 22, incrs: WHOLE_STEPS, values: (_, ticks) => ticks.map(COMPACT.format) },
      ],
      series: [{}, ...lines.map((line) => ({ width: 2, points: { show: false }, value: legendValue, ...line }))],
    },
    [[], ...lines.map(() => [])],
    container,
  );
  new ResizeObserver(() => plot.setSize({ width: container.clientWidth, height: HEIGHT })).observe(container);
  return plot;
}

/** A total that fell was reset, so the rate across that step is unknown. */
function perSecond(samples, total) {
  return samples.map((sample, index) => {
    const before = samples[index - 1];
    return before && sample[total] >= before[total] && sample.timeMillis > before.timeMillis
      ? ((sample[total] - before[total]) * 1000) / (sample.timeMillis - before.timeMillis)
      : null;
  });
}

const connections = chart(byId("connections-chart"), [
  { label: "Borrowed", stroke: "#1769aa", fill: "#1769aa22" },
  { label: "Idle", stroke: "#7db8e0" },
  { label: "Waiting threads", stroke: "#d98200" },
  { label: "Cap", stroke: "#5b6b7a", width: 1, dash: [5, 5] },
]);
const traffic = chart(byId("traffic-chart"), [
  { label: "Served", stroke: "#1b7340", fill: "#1b734018" },
  { label: "Timed out", stroke: "#b3261e" },
]);

export function showHistory(samples) {
  const each = (name) => samples.map((sample) => sample[name]);
  const times = each("timeMillis").map((millis) => millis / 1000);
  const caps = each("maxTotal").map((cap) => (cap < 0 ? null : cap));
  connections.setData([times, each("numActive"), each("numIdle"), each("numWaiters"), caps]);
  traffic.setData([times, perSecond(samples, "borrowedCount"), perSecond(samples, "timeoutCount")]);
}
