// The operator's buttons. One that disturbs users asks first, and names its target.

import { operate, read } from "./api.js";
import { ask, button, tell } from "./dom.js";
import { cannotStart, describeActivity, duration, keyName, tenantOf, toneOfTest, wordsOf } from "./wording.js";

async function run(operation, parameters) {
  try {
    tell("Working…", "quiet");
    const done = await operate(operation, parameters);
    tell(done, operation === "testConnection" ? toneOfTest(done) : "busy");
  } catch (error) {
    tell(error.message, "bad");
  }
  dispatchEvent(new Event("operated"));
}

function direct(label, hint, operation, parameters) {
  return button(label, () => run(operation, parameters), "admin", hint);
}

function confirmed(label, title, text, operation, parameters, confirm = label) {
  const onclick = async () => {
    if ((await ask({ title, text, confirm })) !== null) {
      await run(operation, parameters);
    }
  };
  return button(label, onclick, "admin disturbs", text);
}

const CLEAR_EFFECT =
  "Idle connections close now, and borrowed ones when they come back. Borrowers wait while new ones open.";

function commonButtons(target, parameters) {
  return [
    direct("Test", "Has the server answer on an idle or a new connection.", "testConnection", parameters),
    direct("Evict", "Closes the connections that have been idle for too long.", "evict", parameters),
    confirmed("Clear", `Clear ${target}?`, CLEAR_EFFECT, "clear", parameters),
  ];
}

export function poolButtons({ id: pool, status }, further) {
  if (cannotStart(status)) {
    return [];
  }
  return [
    ...commonButtons(`pool “${pool}”`, { pool }),
    status.health === "SUSPENDED"
      ? direct("Resume", "Lends again.", "resume", { pool })
      : confirmed(
          "Suspend",
          `Suspend pool “${pool}”?`,
          "Nothing is lent until you resume. Borrowers wait, and fail after maxWaitMillis.",
          "suspend",
          { pool },
        ),
    confirmed(
      "Reset statistics",
      `Reset the statistics of pool “${pool}”?`,
      "Totals, peaks and percentiles go back to zero, for every tool that reads them.",
      "resetStatistics",
      { pool },
    ),
    ...further.map(({ name, description }) =>
      confirmed(wordsOf(name), `${wordsOf(name)}: pool “${pool}”?`, `${description}.`, "invoke", { pool, name }),
    ),
  ];
}

export function keyButtons({ pool, kind, key }) {
  const buttons = commonButtons(`key “${keyName(key)}” of pool “${pool}”`, { pool, key });
  const tenant = tenantOf(kind, key);
  if (tenant !== null) {
    const title = `Clear every type of connection of tenant “${tenant}” of pool “${pool}”?`;
    buttons.push(confirmed("Clear tenant", title, CLEAR_EFFECT, "clearTenant", { pool, tenant }));
  }
  return buttons;
}

/**
 * The button is for the lease that its row shows, and the pool refuses it for any other. `latest`
 * gives the row's connection at the click, so that a busy row need not replace its button.
 */
export function closeButton(latest) {
  const onclick = async () => {
    const connection = latest();
    const { pool, id, lease, holder, heldMillis } = connection;
    const borrowed = holder
      ? `Thread “${holder}” has held it for ${duration(heldMillis)}. ${describeActivity(connection)} If you close it, its holder's work fails and whatever it has not committed is lost.`
      : "The pool holds it for many callers, and their calls under way fail.";
    const answer = await ask({
      title: `Close connection ${id} of pool “${pool}”?`,
      text: `${lease === 0 ? "It is not borrowed." : borrowed} Nothing is closed if it changes hands meanwhile.`,
      detail: connection.sql,
      confirm: "Close connection",
    });
    if (answer !== null) {
      await run("closeLease", { pool, id, lease });
    }
  };
  return button("Close", onclick, "admin disturbs");
}

function describeStacks({ stack, borrowStack }) {
  const now = stack.length > 0 ? ["The thread is here now:", ...stack] : ["The thread has ended without closing it."];
  const borrow =
    borrowStack.length > 0
      ? ["It was borrowed here:", ...borrowStack]
      : ["Set logAbandoned=true to see where it was borrowed."];
  return [...borrow, "", ...now].join("\n");
}

export function stackButton(latest) {
  return button("Stack", async () => {
    const { pool, id, lease } = latest();
    try {
      const held = (await read("connections", { pool, stacks: true })).find((each) => each.id === id);
      if (held?.lease !== lease) {
        tell(`The holder has returned connection ${id}.`, "quiet");
        return;
      }
      await ask({
        title: `Thread “${held.holder}”`,
        text: `It has held connection ${id} for ${duration(held.heldMillis)}. ${describeActivity(held)}`,
        detail: `${held.sql}\n\n${describeStacks(held)}`.trim(),
      });
    } catch (error) {
      tell(error.message, "bad");
    }
  });
}

export function changeButton(pool, { name, value, meaning }) {
  const onclick = async () => {
    const entered = await ask({
      title: `Change ${name} of pool “${pool}”?`,
      text: `${meaning} The change lasts until the pool is next started.`,
      value,
      confirm: "Change",
    });
    if (entered !== null) {
      await run("configure", { pool, name, value: entered });
    }
  };
  // The hint makes the button differ, and so be replaced, when the value changes.
  return button("Change", onclick, "admin", `${name} is ${value}`);
}
