// The operator's buttons. One that disturbs users asks first, and names its target.

import { operate, read } from "./api.js";
import { ask, button, tell } from "./dom.js";
import { duration, keyName } from "./wording.js";

async function run(operation, parameters) {
  try {
    tell("Working…", "quiet");
    tell(await operate(operation, parameters), "busy");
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

function commonButtons(target, parameters) {
  return [
    direct("Test", "Borrows a connection and has the server answer on it.", "testConnection", parameters),
    direct("Evict", "Closes the connections that have been idle for too long.", "evict", parameters),
    confirmed(
      "Clear",
      `Clear ${target}?`,
      "Idle connections close now, and borrowed ones when they come back. Borrowers wait while new ones open.",
      "clear",
      parameters,
    ),
  ];
}

export function poolButtons({ id: pool, status }) {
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
  ];
}

export function keyButtons(pool, key) {
  return commonButtons(`key “${keyName(key)}” of pool “${pool}”`, { pool, key });
}

export function closeButton(pool, id) {
  return confirmed(
    "Close",
    `Close connection ${id} of pool “${pool}”?`,
    "If it is borrowed, its holder's work fails and whatever it has not committed is lost.",
    "closeConnection",
    { pool, id },
    "Close connection",
  );
}

export function stackButton(pool, id) {
  return button("Stack", async () => {
    try {
      const held = (await read("connections", { pool, stacks: true })).find((each) => each.id === id);
      if (!held?.holder) {
        tell(`Connection ${id} is no longer borrowed.`, "quiet");
        return;
      }
      const doing = held.stack.length > 0 ? "This is what it is doing now." : "The thread has ended without closing it.";
      await ask({
        title: `Thread “${held.holder}”`,
        text: `It has held connection ${id} for ${duration(held.heldMillis)}. ${doing}`,
        detail: held.stack.join("\n"),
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
