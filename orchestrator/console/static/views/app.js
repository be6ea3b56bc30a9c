// Who is signed in, and which page they are on.
import { arrive, hasLink } from "../network/arrival.js";
import { api, sessionEvents } from "../network/session.js";
import { Tasks } from "../network/tasks.js";
import { currentRoute } from "../routes.js";
import { html, useEffect, useErrorBoundary, useEvent, useState } from "../view.js";
import { AgentsPage } from "./agents.js";
import { ConversationPage } from "./conversation.js";
import { Frame } from "./frame.js";
import { NewTaskPage } from "./new_task.js";
import { SignIn } from "./sign_in.js";
import { Empty, Loading, Problem } from "./widgets.js";

export function App() {
  const [{ session, problem }, setStanding] = useState({});
  const [route, setRoute] = useState(currentRoute);

  async function enter() {
    setStanding({});
    const refusal = await arrive().then(
      () => "",
      (error) => error.message,
    );
    setRoute(currentRoute());
    try {
      // A used link is no fault in a browser that is still signed in.
      const described = await api("session");
      setStanding({ session: { ...described, tasks: new Tasks(described.scopes) } });
    } catch (error) {
      setStanding({ session: null, problem: refusal || error.message });
    }
  }

  useEffect(() => void enter(), []);
  useEvent(window, "hashchange", () => (hasLink() ? enter() : setRoute(currentRoute())));
  useEvent(sessionEvents, "ended", ({ detail }) => {
    if (session) setStanding({ session: null, problem: detail });
  });

  if (session === undefined) return html`<${Loading} />`;
  if (session === null) return html`<${SignIn} problem=${problem} onSignedIn=${enter} />`;
  // The turns of a conversation each have an address, and share one page.
  const key = route.page === "tasks" && route.id ? "conversation" : `${route.page} ${route.id}`;
  return html`
    <${Frame} session=${session} route=${route} onSignedOut=${() => setStanding({ session: null })}>
      <${Page} key=${key} route=${route} session=${session} />
    <//>
  `;
}

function Page({ route, session }) {
  const [error, forgetError] = useErrorBoundary(reportError);
  useEffect(() => void (error && forgetError()), [route.id]);
  if (error) return html`<${Problem} text="This page cannot be shown: ${error.message}" />`;
  if (route.page === "agents") return html`<${AgentsPage} session=${session} />`;
  if (route.page === "tasks" && route.id) {
    return html`<${ConversationPage} id=${route.id} stepId=${route.step} session=${session} />`;
  }
  if (["new", "tasks"].includes(route.page)) return html`<${NewTaskPage} session=${session} />`;
  return html`<${Empty} title="There is no such page"><a href="#/">Start a task</a><//>`;
}
