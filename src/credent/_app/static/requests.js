// Requests to the server.

const OWN_ROOT = document.body.dataset.root;
localStorage.setItem("root", OWN_ROOT);

export const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

/** Tells this page's changes from another tab's. */
export const AUTHOR = newId();

export class OfflineError extends Error {
  constructor() {
    super("Credent does not answer. Start it again, and open the address that it prints.");
  }
}

/** After a restart on the same port, another tab may have been given the new root. */
const current = (address) => address.replace(OWN_ROOT, localStorage.getItem("root") ?? OWN_ROOT);

export const inProject = (path) =>
  `${OWN_ROOT}/${document.getElementById("page").dataset.project}/${path}`;

export async function ask(address, options = {}) {
  const headers = { "X-Author": AUTHOR, ...options.headers };
  const response = await fetch(current(address), { ...options, headers }).catch(() => null);
  if (!response || response.status === 403) throw new OfflineError();
  return response;
}

/** Sends a form's data, or anything else as JSON. A refusal is thrown, with links to its remedies. */
export async function post(address, content, options = {}) {
  const isForm = content instanceof FormData;
  const response = await ask(address, {
    method: "POST",
    body: isForm ? content : JSON.stringify(content),
    headers: isForm ? {} : { "Content-Type": "application/json" },
    ...options,
  });
  const answer = await response.json().catch(() => {
    throw new OfflineError();
  });
  if (!response.ok)
    throw Object.assign(new Error(answer.error), { links: answer.links, status: response.status });
  return answer;
}

/** Calls during a run make one more run, so the last state is always the one that is served. */
export function oneAtATime(work, onError) {
  let running = null;
  let isWanted = false;
  return () => {
    isWanted = true;
    running ??= (async () => {
      while (isWanted) {
        isWanted = false;
        await work().catch(onError);
      }
      running = null;
    })();
    return running;
  };
}
