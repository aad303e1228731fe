// How numbers and states read to an operator.

const WHOLE = new Intl.NumberFormat("en");
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

export const count = (number) => WHOLE.format(number);

const some = (number, one, many) => `${count(number)} ${number === 1 ? one : many}`;

export function duration(millis) {
  if (millis < 1000) {
    return `${ROUGH.format(millis)} ms`;
  }
  if (millis < 60_000) {
    return `${ROUGH.format(millis / 1000)} s`;
  }
  const minutes = Math.floor(millis / 60_000);
  return minutes < 60
    ? `${minutes} min ${Math.floor(millis / 1000) % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const keyName = (key) => (key === "" ? "(empty)" : key);

const sentenceCase = (word) => word[0] + word.slice(1).toLowerCase();

/** Turns a name such as resetStatistics into words. */
export const wordsOf = (name) => sentenceCase(name[0].toUpperCase() + name.slice(1).replace(/[A-Z]/g, " $&"));

/** The key of a Redis tenant is its name, a slash and a type of connection. */
export const tenantOf = (kind, key) =>
  kind === "Redis" && key.includes("/") ? key.slice(0, key.lastIndexOf("/")) : null;

export const cannotStart = (status) => /^\S+ The pool cannot start\./.test(status.lastFailure);

export function toneOfTest(outcome) {
  if (/: the test succeeded in [\d.]+ ms$/.test(outcome)) {
    return "good";
  }
  return /: not tested, because [\w ]+$/.test(outcome) ? "warn" : "bad";
}

const ACTIVITIES = {
  RUNNING: { label: "Running", tone: "busy" },
  RESTING: { label: "Resting", tone: "quiet" },
  RESTING_IN_TRANSACTION: { label: "Resting in a transaction", tone: "warn" },
};

export function describeActivity({ activity, activityMillis }) {
  return activity ? `It has been ${ACTIVITIES[activity].label.toLowerCase()} for ${duration(activityMillis)}.` : "";
}

export function activityOf({ activity, activityMillis }) {
  const { label, tone } = ACTIVITIES[activity];
  return { label: `${label}, ${duration(activityMillis)}`, tone };
}

export function connectionState({ state }) {
  return { label: sentenceCase(state), tone: state === "BORROWED" ? "busy" : "quiet" };
}

const isFull = (counts) => counts.maxTotal > 0 && counts.numActive >= counts.maxTotal;

/** The health of a pool or key, which also says when a healthy one makes its borrowers wait. */
export function condition(counts) {
  if (counts.health !== "UP") {
    const isDown = counts.health === "DOWN";
    return { label: sentenceCase(counts.health), tone: isDown ? "bad" : "warn", rank: isDown ? 3 : 2 };
  }
  if (isFull(counts) || counts.numWaiters > 0) {
    return { label: isFull(counts) ? "Full" : "Waiting", tone: "warn", rank: 1 };
  }
  return { label: "Up", tone: "good", rank: 0 };
}

/** Says what is the matter with a pool, if anything, and who holds its connections. */
export function verdict(status, connections) {
  if (cannotStart(status)) {
    return `${status.lastFailure} (It starts by itself once its settings are corrected.)`;
  }
  const parts = [headline(status)];
  if (status.numWaiters > 0) {
    parts.push(`${some(status.numWaiters, "thread is", "threads are")} waiting.`);
  }
  const held = connections.filter((connection) => connection.holder !== "");
  if (held.length > 0 && (status.numWaiters > 0 || isFull(status))) {
    const [key, share] = commonestKey(held);
    if (status.numKeys > 1 && share > 1) {
      parts.push(`Key “${keyName(key)}” holds ${count(share)}.`);
    }
    if (held[0].heldMillis >= 1000) {
      parts.push(`Thread “${held[0].holder}” has held one for ${duration(held[0].heldMillis)}.`);
      if (held[0].sql) {
        parts.push(`${held[0].activity === "RUNNING" ? "It is running" : "It last ran"}: ${held[0].sql.slice(0, 200)}`);
      }
    }
  }
  if (status.health === "DOWN" || status.health === "DEGRADED") {
    parts.push(`Last failure: ${status.lastFailure}`);
  }
  return parts.join(" ");
}

function headline(status) {
  switch (status.health) {
    case "DOWN":
      return "No connection can be had.";
    case "DEGRADED":
      return "Some connections cannot be opened.";
    case "SUSPENDED":
      return "The pool is suspended, and lends nothing until it is resumed.";
    case "CLOSED":
      return "The pool is shutting down.";
    default:
      return isFull(status)
        ? `The pool is full, with ${some(status.numActive, "connection", "connections")} borrowed.`
        : `${some(status.numActive, "connection is", "connections are")} borrowed and ${count(status.numIdle)} idle.`;
  }
}

function commonestKey(connections) {
  const shares = new Map();
  for (const { key } of connections) {
    shares.set(key, (shares.get(key) ?? 0) + 1);
  }
  return [...shares].reduce((most, next) => (next[1] > most[1] ? next : most));
}

export const CLOSE_REASONS = {
  IDLE: "Idle for too long",
  SURPLUS: "More than a limit allows",
  LIFETIME: "Reached its lifetime",
  INVALID: "Failed validation",
  BROKEN: "Fatal error while borrowed",
  UNCLEAN: "Session could not be reset",
  DEMOTED: "Server is no longer the primary",
  SILENT: "Server went silent",
  MOVED: "Pool moved",
  REBALANCED: "Made room for another key",
  CLEARED: "Cleared",
  ABANDONED: "Abandoned by its holder",
  REVOKED: "Taken from its holder",
  LATE: "Opened after its time limit",
  SHUTDOWN: "Shutdown",
};
