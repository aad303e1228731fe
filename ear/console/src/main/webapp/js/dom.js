// Small pieces of the page. Names reach it only as text nodes and properties, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(label, onclick, className = "", title = "") {
  return element("button", { onclick, className, title }, label);
}

export function pill({ label, tone }) {
  return element("span", { className: `pill ${tone}` }, label);
}

/** Leaves equal text alone, so that a refresh does not undo the operator's selection. */
export function setText(node, text) {
  if (node.textContent !== text) {
    node.textContent = text;
  }
}

/**
 * Makes a change that may move or replace the focused button. The focus stays with the button,
 * or passes to the button that took its place, or else to the fallback.
 */
export function keepingFocus(fallback, change) {
  const restore = rememberFocus(fallback);
  change();
  restore();
}

function rememberFocus(fallback) {
  const focused = document.activeElement;
  const id = focused.closest("[id]")?.id;
  const cell = focused.closest("td");
  const buttons = () => [...((cell ?? byId(id))?.querySelectorAll("button") ?? [])];
  const index = buttons().indexOf(focused);
  return () => {
    if (focused !== document.body && document.activeElement === document.body) {
      [focused, buttons()[index], fallback].find((each) => each?.isConnected)?.focus({ preventScroll: true });
    }
  };
}

/**
 * Shows the dialog. With a `confirm` label, it resolves to the entered value, or "", if the
 * operator agrees. In every other case it resolves to null.
 */
export function ask({ title, text, detail, value, confirm }) {
  const dialog = byId("dialog");
  const input = byId("dialog-value");
  const cancel = byId("dialog-cancel");
  // A refresh may replace the button that opened the dialog, and the browser then has none to focus.
  const restoreFocus = rememberFocus(byId("pool-name"));
  byId("dialog-title").textContent = title;
  byId("dialog-text").textContent = text;
  Object.assign(byId("dialog-detail"), { textContent: detail ?? "", hidden: !detail });
  Object.assign(byId("dialog-confirm"), { textContent: confirm ?? "", hidden: !confirm });
  Object.assign(input, { value: value ?? "", hidden: value === undefined });
  cancel.textContent = confirm ? "Cancel" : "Done";
  cancel.onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  input.select();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.contains(document.activeElement)) {
        document.activeElement.blur();
      }
      restoreFocus();
      resolve(dialog.returnValue === "confirmed" ? input.value : null);
    };
  });
}

/** Shows how an operation went, until it is dismissed or another ends. */
export function tell(text, tone) {
  const outcome = byId("outcome");
  Object.assign(outcome, { className: tone, hidden: false });
  outcome.querySelector("p").textContent = text;
  outcome.querySelector("button").onclick = () => {
    outcome.hidden = true;
  };
}
