// Calls to ConsoleApi. A refusal is thrown as an Error with the server's reason.

// The origin leaves out any login in the page's address, which fetch would refuse.
const BASE = new URL("api/", location.origin + location.pathname);
const READ_TIMEOUT_MILLIS = 10_000;

export function read(what, parameters = {}) {
  return call(`${what}?${new URLSearchParams(parameters)}`, {
    signal: AbortSignal.timeout(READ_TIMEOUT_MILLIS),
  });
}

export async function operate(operation, parameters) {
  return (await call(operation, { method: "POST", body: new URLSearchParams(parameters) })).done;
}

async function call(path, options) {
  const response = await fetch(new URL(path, BASE), {
    ...options,
    headers: { "X-Cistern-Console": "1" },
  }).catch(() => {
    throw new Error("The server does not answer");
  });
  if (response.ok) {
    return response.json();
  }
  const hasReason = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Error(hasReason ? await response.text() : `The server answered ${response.status}`);
}
