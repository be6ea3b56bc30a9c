// The page's token. There is no cookie, so no other site can make a request in our name.
//
// A link works once, so every tab shares its token. Any other sign-in is one tab's own, and that
// tab never falls back on the shared token, not even once its own has gone.
import { json, RequestError, send } from "./http.js";

const KEY = `deputize session ${location.pathname}`;
const REVOKE_AGAIN_MILLISECONDS = 3000;

/** Fires "ended" when the token is gone, and "revoking" with whether a revocation is overdue. */
export const sessionEvents = new EventTarget();

const tell = (name, detail) => sessionEvents.dispatchEvent(new CustomEvent(name, { detail }));

const stored = () => JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY)) ?? {};

function keep(session) {
  sessionStorage.removeItem(KEY);
  (session.by === "link" ? localStorage : sessionStorage).setItem(KEY, JSON.stringify(session));
}

function forget({ by }, left = false) {
  if (by === "link") localStorage.removeItem(KEY);
  else keep({ left });
}

addEventListener("storage", ({ key, newValue }) => {
  if (key !== KEY || newValue || stored().token) return;
  tell("ended", "You were signed out in another tab.");
});

/** Whether the last person in this tab chose to sign out. */
export const hasLeft = () => Boolean(stored().left);

export async function obtainToken(grant) {
  const reply = await json(await send("console/token", { body: grant }));
  // They may have signed out while the token was being renewed.
  if (grant.refresh_token && grant.refresh_token !== stored().refresh) return;
  const by = grant.grant_type === "link" ? "link" : "provider";
  keep({ by, token: reply.access_token, refresh: reply.refresh_token ?? grant.refresh_token });
}

const signedWith = (token) => token && { Authorization: `Bearer ${token}` };

export async function adoptToken(pasted) {
  const token = pasted.trim().replace(/^Bearer\s+/i, "");
  if (!/^[\w.~+/=-]+$/.test(token)) throw new Error("That is not an access token.");
  await send("api/session", { headers: signedWith(token) });
  keep({ by: "paste", token });
}

/** The browser forgets the token at once, whether or not the network answers. */
export function signOut() {
  const session = stored();
  forget(session, true);
  // A pasted token may be in use elsewhere, and a provider's is not ours to revoke.
  if (session.by === "link") revoke(session.token);
}

async function revoke(token) {
  const options = { method: "DELETE", headers: signedWith(token), keepalive: true };
  const overdue = await send("api/session", options).then(
    () => false,
    (error) => error.passing,
  );
  tell("revoking", overdue);
  if (overdue) setTimeout(() => revoke(token), REVOKE_AGAIN_MILLISECONDS);
}

let renewal = null;

/** One renewal at a time: a provider may take a second use of a refresh token for theft. */
async function renew(refused) {
  const { by, token, refresh } = stored();
  // Another pasted token may be another person's, who did not make this request.
  if (token !== refused.token) return by === refused.by && by !== "paste";
  if (!refresh) return false;
  renewal ??= obtainToken({ grant_type: "refresh_token", refresh_token: refresh });
  try {
    await renewal;
    return true;
  } catch (error) {
    if (error.passing) throw error;
    return false;
  } finally {
    renewal = null;
  }
}

/** A request as the person who is signed in. */
export async function request(path, options = {}, mayRenew = true) {
  const session = stored();
  const headers = { ...options.headers, ...signedWith(session.token) };
  try {
    return await send(path, { ...options, headers });
  } catch (error) {
    if (error.status !== 401) throw error;
    if (mayRenew && (await renew(session))) return request(path, options, false);
    const detail = session.token ? `You were signed out. ${error.message}` : "";
    if (stored().token === session.token) {
      if (session.token) forget(session);
      tell("ended", detail);
    }
    throw new RequestError(detail, { status: 401 });
  }
}

export const api = async (path, options) => json(await request(`api/${path}`, options));
