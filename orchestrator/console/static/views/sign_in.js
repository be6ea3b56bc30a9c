import { visitProvider, waysToSignIn } from "../network/arrival.js";
import { adoptToken, sessionEvents } from "../network/session.js";
import { html, useAction, useEvent, useState, useTitle } from "../view.js";
import { usePolled } from "./watching.js";
import { Callout, Problem } from "./widgets.js";

const UNREVOKED =
  "You are signed out of this browser. The network is not answering, so it has not revoked " +
  "your token yet. This tab keeps asking it to.";

export function SignIn({ problem, onSignedIn }) {
  const { found: ways = {}, error } = usePolled(waysToSignIn, []);
  const action = useAction();
  const [unrevoked, setUnrevoked] = useState(false);
  useEvent(sessionEvents, "revoking", ({ detail }) => setUnrevoked(detail));
  useTitle("Sign in");

  function paste(event) {
    event.preventDefault();
    action.run(() => adoptToken(event.target.elements.token.value).then(onSignedIn));
  }
  const { provider } = ways;
  const visit = () => action.run(() => visitProvider(provider));
  return html`
    <main class="sign-in panel stack">
      <i class="logo" />
      <h1>Sign in to Deputize</h1>
      ${unrevoked && html`<${Callout} tone="asking" text=${UNREVOKED} role="status" />`}
      <${Problem} text=${action.error || problem || ways.problem || (!unrevoked && error)} />
      ${
        provider &&
        html`
        <button type="button" class="primary" onClick=${visit}>
          Continue with ${new URL(provider.url).host}
        </button>
      `
      }
      <p class="muted">
        ${provider ? "The administrator can get" : "Get"} a one-time link on the network's machine:
      </p>
      <pre>deputize console</pre>
      <details>
        <summary>Use an access token</summary>
        <form class="row" onSubmit=${paste}>
          <input name="token" type="password" aria-label="Access token" required />
          <button disabled=${action.busy}>Sign in</button>
        </form>
      </details>
    </main>
  `;
}
