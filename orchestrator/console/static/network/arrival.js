// The two ways that a browser arrives with a code: a one-time link, and a provider's redirect.
import { json, randomId, send } from "./http.js";
import { hasLeft, obtainToken } from "./session.js";

const PENDING = "deputize authorization";
const here = location.origin + location.pathname;

export const waysToSignIn = async () => json(await send("console/sign-in"));

export const hasLink = () => location.hash.startsWith("#link=");

/** Authorization code with PKCE (RFC 7636). */
export async function visitProvider(provider) {
  if (!crypto.subtle) throw new Error("Signing in with a provider needs an https:// address.");
  const [state, verifier] = [randomId(), randomId()];
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier));
  const challenge = btoa(String.fromCharCode(...new Uint8Array(digest)));
  const query = {
    ...provider.query,
    // The provider may still know the last person, and would let the next one in as them.
    ...(hasLeft() && { prompt: "login" }),
    response_type: "code",
    redirect_uri: here,
    state,
    code_challenge: challenge.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""),
    code_challenge_method: "S256",
  };
  const url = new URL(provider.url);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  const pending = { state, verifier, issuer: provider.issuer, route: location.hash };
  sessionStorage.setItem(PENDING, JSON.stringify(pending));
  location.assign(url);
}

/** Trade a code in the address for a token. The code is taken out of the history first. */
export async function arrive() {
  const answer = new URLSearchParams(location.search);
  if (hasLink()) {
    const code = location.hash.slice("#link=".length);
    history.replaceState(null, "", here);
    await obtainToken({ grant_type: "link", code });
  } else if (answer.has("state")) {
    await returnFromProvider(answer);
  }
}

async function returnFromProvider(answer) {
  const pending = JSON.parse(sessionStorage.getItem(PENDING));
  sessionStorage.removeItem(PENDING);
  history.replaceState(null, "", here + (pending?.route ?? ""));
  // RFC 9207: a provider that names itself must be the one that was asked.
  const ours = pending && (answer.get("iss") ?? pending.issuer) === pending.issuer;
  if (!ours || answer.get("state") !== pending.state) {
    throw new Error("That sign-in was not started in this tab. Try again.");
  }
  if (!answer.has("code")) {
    const reason = answer.get("error_description") ?? answer.get("error") ?? "it gave no code";
    throw new Error(`The provider did not sign you in: ${reason}`);
  }
  await obtainToken({
    grant_type: "authorization_code",
    code: answer.get("code"),
    code_verifier: pending.verifier,
    redirect_uri: here,
  });
}
