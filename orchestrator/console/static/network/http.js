// Requests to the orchestrator, whose root is the folder that the page is in.

export class RequestError extends Error {
  /** `status` is 0 if there was no answer, and `code` is JSON-RPC's or OAuth's. */
  constructor(message, { status = 0, code } = {}) {
    super(message);
    Object.assign(this, { status, code });
  }

  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const unreachable = () => new RequestError("Cannot reach the network. Is it running?");

export async function send(path, { body, headers, ...options } = {}) {
  let response;
  try {
    response = await fetch(`./${path}`, {
      method: body ? "POST" : "GET",
      body: body && JSON.stringify(body),
      headers: { ...(body && { "Content-Type": "application/json" }), ...headers },
      ...options,
    });
  } catch {
    throw unreachable();
  }
  if (response.ok) return response;
  const { error, error_description: described } = await response.json().catch(() => ({}));
  const message = described ?? error?.message ?? `The network answered ${response.status}.`;
  throw new RequestError(message, { status: response.status, code: error?.code ?? error });
}

export async function json(response) {
  if (response.status === 204) return null;
  return response.json().catch(() => Promise.reject(unreachable()));
}

export function pause(seconds, signal) {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, seconds * 1000);
    signal.addEventListener("abort", done);
  });
}

// Not randomUUID, which a page served over plain HTTP does not have.
export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
