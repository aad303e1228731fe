// Keeps the page up to date. The address's fragment holds the chosen pool and tab.

import { read } from "./api.js";
import { showHistory } from "./charts.js";
import { byId, element, keepingFocus, setText } from "./dom.js";
import { poolButtons } from "./operations.js";
import { clearDetails, poolsTable, showDetails } from "./views.js";
import { condition, verdict } from "./wording.js";

const REFRESH_MILLIS = 2000;
const READ_WHILE_OPEN = ["statements", "keys", "settings", "details"];
const TABS = [...byId("tabs").children];

let user = null;
let shownId = null;
let isFrozen = false;
let timer;
let latestRefresh = 0;

const fragment = () => new URLSearchParams(location.hash.slice(1));
const chosenTab = () =>
  TABS.map((each) => each.dataset.tab).find((tab) => tab === fragment().get("tab")) ?? "connections";
const choose = (pool, tab) => (location.hash = new URLSearchParams({ pool, tab }));
const pools = poolsTable(
  () => shownId,
  (id) => choose(id, chosenTab()),
);

/**
 * Without a choice, the page opens on the pool that is in the worst state, and stays there. A pool
 * that the address names is never replaced by another, whose buttons would be taken for its own.
 */
function chosenPool(all) {
  if (fragment().has("pool")) {
    return all.find(({ id }) => id === fragment().get("pool"));
  }
  const worstFirst = [...all].sort((a, b) => condition(b.status).rank - condition(a.status).rank);
  return all.find(({ id }) => id === shownId) ?? worstFirst[0];
}

async function load() {
  user ??= await read("user");
  const all = await read("pools");
  const pool = chosenPool(all);
  const tab = chosenTab();
  const ofTab = READ_WHILE_OPEN.filter((part) => part === tab);
  const parts = pool ? ["history", "connections", "operations", ...ofTab] : [];
  const details = await Promise.all(parts.map(async (part) => [part, await read(part, { pool: pool.id })]));
  return { all, pool, tab, details: Object.fromEntries(details) };
}

function show({ all, pool, tab, details }) {
  document.body.classList.toggle("is-admin", user.admin);
  setText(byId("user"), user.admin ? user.name : `${user.name} (read-only)`);
  setText(byId("updated"), `Updated ${new Date().toLocaleTimeString("en-GB")}`);
  if (pool?.id !== shownId) {
    shownId = pool?.id;
    clearDetails();
  }
  pools.show(all);
  byId("pool").hidden = !pool;
  byId("missing").hidden = Boolean(pool) || !fragment().has("pool");
  if (!pool) {
    setText(byId("missing"), `There is no pool “${fragment().get("pool")}” in this server.`);
    return;
  }
  setText(byId("pool-name"), pool.id);
  setText(byId("pool-url"), pool.url);
  setText(byId("verdict"), verdict(pool.status, details.connections));
  byId("verdict").className = condition(pool.status).tone;
  showOperations(pool, details.operations);
  for (const each of TABS) {
    each.ariaCurrent = String(each.dataset.tab === tab);
    each.hidden = each.dataset.tab === "statements" && pool.kind !== "JDBC";
    byId(each.dataset.tab).hidden = each.dataset.tab !== tab;
  }
  showHistory(details.history);
  showDetails(pool, details);
}

function showOperations(pool, further) {
  const buttons = element("div", { id: "operations" }, ...poolButtons(pool, further));
  buttons.dataset.pool = pool.id;
  if (!buttons.isEqualNode(byId("operations"))) {
    keepingFocus(byId("pool-name"), () => byId("operations").replaceWith(buttons));
  }
}

/** Only the latest refresh may draw, so that a slow answer never covers a newer one. */
async function refresh() {
  clearTimeout(timer);
  const mine = ++latestRefresh;
  let problem = "";
  try {
    const loaded = await load();
    if (mine === latestRefresh) {
      show(loaded);
    }
  } catch (error) {
    problem = `${error.message}. These figures are out of date; trying again.`;
  }
  if (mine === latestRefresh) {
    Object.assign(byId("stale"), { textContent: problem, hidden: !problem });
    timer = setTimeout(() => isFrozen || document.hidden || refresh(), REFRESH_MILLIS);
  }
}

for (const each of TABS) {
  each.onclick = () => choose(shownId, each.dataset.tab);
}
byId("pause").onclick = () => {
  isFrozen = !isFrozen;
  byId("pause").ariaPressed = String(isFrozen);
  refresh();
};
document.addEventListener("visibilitychange", () => isFrozen || document.hidden || refresh());
addEventListener("hashchange", refresh);
addEventListener("operated", refresh);
refresh();
