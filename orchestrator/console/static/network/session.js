// The page's token. There is no cookie, so no other site can make a request in our name.
import { json, RequestError, send } from "./http.js";

const KEY = `deputize session ${location.pathname}`;

/** Fires "ended" when the network no longer takes the token. */
export const sessionEvents = new EventTarget();

const stored = () => JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY));

function forget() {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
}

function keep(session) {
  forget();
  // A link works once, so other tabs share its token. Any other sign-in can be made again.
  (session.by === "link" ? localStorage : sessionStorage).setItem(KEY, JSON.stringify(session));
}

export async function obtainToken(grant) {
  const reply = await json(await send("console/token", { body: grant }));
  const refresh = reply.refresh_token ?? grant.refresh_token;
  keep({ by: grant.grant_type, token: reply.access_token, refresh });
}

export async function adoptToken(pasted) {
  const token = pasted.trim().replace(/^Bearer\s+/i, "");
  if (!/^[\w.~+/=-]+$/.test(token)) throw new Error("That is not an access token.");
  await send("api/session", { headers: { Authorization: `Bearer ${token}` } });
  keep({ by: "paste", token });
}

export async function signOut() {
  // A pasted token may be in use elsewhere, and a provider's is not ours to revoke.
  if (stored()?.by === "link") await request("api/session", { method: "DELETE" });
  forget();
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith("deputize draft")) sessionStorage.removeItem(key);
  }
}

let renewal = null;

/** One renewal at a time: a provider may take a second use of a refresh token for theft. */
async function renew(refused) {
  const session = stored();
  if (session && session.token !== refused?.token) return true;
  if (!session?.refresh) return false;
  renewal ??= obtainToken({ grant_type: "refresh_token", refresh_token: session.refresh });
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
  const signed = session && { Authorization: `Bearer ${session.token}` };
  try {
    return await send(path, { ...options, headers: { ...options.headers, ...signed } });
  } catch (error) {
    if (error.status !== 401) throw error;
    if (mayRenew && (await renew(session))) return request(path, options, false);
    forget();
    const detail = session ? `You were signed out. ${error.message}` : "";
    sessionEvents.dispatchEvent(new CustomEvent("ended", { detail }));
    throw new RequestError(detail, { status: 401 });
  }
}

export const api = async (path, options) => json(await request(`api/${path}`, options));
