// What each table shows.

import { button, byId, element, pill } from "./dom.js";
import { changeButton, closeButton, keyButtons, stackButton } from "./operations.js";
import { Table } from "./table.js";
import { activityOf, CLOSE_REASONS, condition, connectionState, count, duration, keyName, wordsOf } from "./wording.js";

const text = (title, value, className) => ({ title, value, className });
const number = (title, value, format = count) => ({
  title,
  value,
  className: "number",
  show: (item) => format(value(item), item),
});
const alarming = (value) => (value > 0 ? element("span", { className: "alarm" }, count(value)) : "0");
const state = (counts) => ({
  title: "State",
  value: (item) => -condition(counts(item)).rank,
  show: (item) => pill(condition(counts(item))),
});
const buttons = (make) => ({ title: "", className: "buttons", show: (item) => element("span", {}, ...make(item)) });

function gauge({ numActive, numIdle, maxTotal }) {
  const parts = [numActive, numIdle].map((share) => {
    const part = element("span");
    part.style.width = `${(100 * share) / Math.max(1, maxTotal, numActive + numIdle)}%`;
    return part;
  });
  const cap = maxTotal < 0 ? ", no cap" : ` of ${count(maxTotal)}`;
  return element("span", {}, element("span", { className: "gauge" }, ...parts), count(numActive) + cap);
}

export function poolsTable(selectedId, select) {
  return new Table(byId("pools"), {
    id: (pool) => pool.id,
    isCurrent: (pool) => pool.id === selectedId(),
    empty: "No pool is running. Some servers start a pool only when an application first looks it up.",
    columns: [
      { title: "Pool", value: (pool) => pool.id, show: ({ id }) => button(id, () => select(id), "link", id) },
      text("Kind", (pool) => pool.kind),
      state((pool) => pool.status),
      { title: "Borrowed", value: (pool) => -pool.status.numActive, show: (pool) => gauge(pool.status) },
      number("Idle", (pool) => pool.status.numIdle),
      number("Waiting", (pool) => pool.status.numWaiters, alarming),
      number("Wait, p99", (pool) => pool.waitTime.p99Millis, duration),
      number("Timeouts", (pool) => pool.status.timeoutCount, alarming),
      number("Leaks", (pool) => pool.status.leakCount, alarming),
      number("Keys", (pool) => pool.status.numKeys),
    ],
  });
}

let shownConnections = new Map();

const connections = new Table(byId("connections"), {
  id: (each) => each.id,
  searched: (each) => `${each.key} ${each.holder} ${each.state} ${each.transaction} ${each.sql} ${each.sessionId}`,
  hint: "Filter by key, thread or SQL",
  empty: "No connection is open.",
  columns: [
    text("Id", (each) => each.id),
    text("Key", (each) => keyName(each.key)),
    { title: "State", value: (each) => each.state, show: (each) => pill(connectionState(each)) },
    text("Thread", (each) => each.holder),
    number(
      "Held for",
      (each) => each.heldMillis,
      (millis, each) => (each.holder ? duration(millis) : ""),
    ),
    { title: "Doing", value: (each) => each.activity, show: (each) => (each.activity ? pill(activityOf(each)) : "") },
    text("SQL", (each) => each.sql, "sql"),
    text("Session", (each) => each.sessionId),
    number("Age", (each) => each.ageMillis, duration),
    text("Transaction", (each) => each.transaction),
    buttons(({ id, holder }) => {
      const latest = () => shownConnections.get(id);
      return [...(holder ? [stackButton(latest)] : []), closeButton(latest)];
    }),
  ],
});

const statements = new Table(byId("statements"), {
  id: (each) => each.sql,
  searched: (each) => each.sql,
  hint: "Filter by SQL",
  empty: "No statement has been sampled yet. The pool looks at each borrowed connection ten times a second.",
  columns: [
    text("SQL", (each) => each.sql, "sql"),
    number("Held in all", (each) => each.heldMillis, duration),
    number("Running", (each) => each.runningMillis, duration),
    number("Resting in a transaction", (each) => each.restingInTransactionMillis, duration),
    number("Longest run", (each) => each.longestRunMillis, duration),
  ],
});

const keys = new Table(byId("keys"), {
  id: (each) => each.key,
  searched: (each) => each.key,
  hint: "Filter by key",
  empty: "No key is live.",
  columns: [
    text("Key", (each) => keyName(each.key)),
    state((each) => each),
    number("Borrowed", (each) => each.numActive),
    number("Idle", (each) => each.numIdle),
    number("Waiting", (each) => each.numWaiters, alarming),
    number("Peak", (each) => each.peakActive),
    number("Borrows", (each) => each.borrowedCount),
    number("Timeouts", (each) => each.timeoutCount, alarming),
    text("Last failure", (each) => each.lastFailure),
    buttons(keyButtons),
  ],
});

const settings = new Table(byId("settings"), {
  id: (each) => each.name,
  searched: (each) => `${each.name} ${each.meaning}`,
  hint: "Filter settings",
  columns: [
    text("Setting", (each) => each.name),
    text("Value", (each) => each.value),
    text("Meaning", (each) => each.meaning, "prose"),
    buttons((each) => (each.live ? [changeButton(each.pool, each)] : [])),
  ],
});

const percentile = (title, name) => number(title, ([, times]) => times[name], duration);
const times = new Table(byId("times"), {
  id: ([name]) => name,
  columns: [
    text("Time spent", ([name]) => name),
    number("Samples", ([, each]) => each.count),
    percentile("Median", "p50Millis"),
    percentile("p90", "p90Millis"),
    percentile("p99", "p99Millis"),
    percentile("p99.9", "p999Millis"),
    percentile("Longest", "maxMillis"),
  ],
});

function tally(id, title, empty) {
  const columns = [text(title, ([name]) => name), number("Count", ([, value]) => value)];
  return new Table(byId(id), { id: ([name]) => name, columns, empty });
}

const totals = tally("totals", "Since the start or reset");
const closed = tally("closed", "Connections closed, by reason", "None has been closed.");

function showStatistics(pool) {
  times.show([
    ["Waiting, by borrows that were served", pool.waitTime],
    ["Holding a connection", pool.holdTime],
    ["Opening a connection", pool.connectTime],
  ]);
  totals.show([
    ["Borrows", pool.status.borrowedCount],
    ["Most borrowed at once", pool.status.peakActive],
    ["Connections opened", pool.status.createdCount],
    ["Connections closed", pool.status.destroyedCount],
    ["Session resets", pool.sessionResetCount],
    ...(pool.kind === "JDBC"
      ? [
          ["Statement cache hits", pool.statementCacheHits],
          ["Statement cache misses", pool.statementCacheMisses],
        ]
      : [["Writes that failed after a commit", pool.failedAfterCommitCount]]),
  ]);
  closed.show(
    Object.entries(pool.destroyedByReason)
      .filter(([, value]) => value > 0)
      .map(([reason, value]) => [CLOSE_REASONS[reason] ?? reason, value]),
  );
}

let furtherTables = new Map();

/** Shows the tables that the server found in the pool's MBean, whatever they are. */
function showFurther(details) {
  if (details.map(({ title }) => title).join() !== [...furtherTables.keys()].join()) {
    byId("details").replaceChildren();
    furtherTables = new Map(details.map((detail) => [detail.title, furtherTable(detail)]));
  }
  for (const { title, rows } of details) {
    furtherTables.get(title).show(rows.map((cells, index) => ({ cells, index })));
  }
}

function furtherTable({ title, columns }) {
  byId("details").append(element("h3", {}, title));
  return new Table(byId("details"), {
    id: (row) => row.index,
    columns: columns.map((name, index) =>
      text(wordsOf(name), (row) => row.cells[index], name === "Meaning" ? "prose" : ""),
    ),
  });
}

const troubleFirst = (a, b) =>
  condition(b).rank - condition(a).rank || b.numWaiters - a.numWaiters || b.numActive - a.numActive;

const MOST_CHANGED = ["maxTotal", "maxTotalPerKey", "maxWaitMillis", "minIdle"];
const prominence = (setting) => setting.live + MOST_CHANGED.includes(setting.name);

/** Fills the tables of one pool. Some details are there only while their tab is open. */
export function showDetails(pool, details) {
  const ofPool = (items) => items.map((item) => ({ ...item, pool: pool.id, kind: pool.kind }));
  shownConnections = new Map(ofPool(details.connections).map((each) => [each.id, each]));
  connections.show([...shownConnections.values()]);
  if (details.statements) {
    statements.show(details.statements);
  }
  if (details.details) {
    showFurther(details.details);
  }
  showStatistics(pool);
  if (details.keys) {
    keys.show(ofPool(details.keys).sort(troubleFirst));
  }
  if (details.settings) {
    settings.show(ofPool(details.settings).sort((a, b) => prominence(b) - prominence(a)));
  }
}

/** Drops the rows of the last pool, whose buttons would still act on it. */
export function clearDetails() {
  for (const table of [connections, statements, keys, settings]) {
    table.reset();
  }
  showFurther([]);
}
