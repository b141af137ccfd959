// Requests to the server, and what the page says when one fails.

const GONE = "Credent does not answer. Start it again, and open the address that it prints.";

export function showError(message) {
  const notice = document.getElementById("page-error");
  notice.textContent = message ?? "";
  notice.hidden = !message;
}

/** The response, unless the server is gone or refuses. */
export async function ask(address, options) {
  const response = await fetch(address, options).catch(() => null);
  if (response?.ok) return response;
  const hasMessage = response?.headers.get("Content-Type") === "application/json";
  if (hasMessage) throw new Error((await response.json()).error);
  throw new Error(response && response.status !== 403 ? "That did not work. Reload the page." : GONE);
}

export async function post(address, content, options) {
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify(content);
  return (await ask(address, { method: "POST", headers, body, ...options })).json();
}

/** Calls during a run make one more run, so the last state is always the one that is served. */
export function oneAtATime(work) {
  let running = null;
  let isWanted = false;
  return () => {
    isWanted = true;
    running ??= (async () => {
      while (isWanted) {
        isWanted = false;
        await work().catch((error) => showError(error.message));
      }
      running = null;
    })();
    return running;
  };
}

/** Functions that each give a promise of a save under way, which a button may have to wait for. */
export const pendingSaves = [];
