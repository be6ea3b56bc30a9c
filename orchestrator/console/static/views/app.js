// Who is signed in, and which page they are on.
import { arrive, hasLink } from "../network/arrival.js";
import { api, sessionEvents, signOut } from "../network/session.js";
import { Tasks } from "../network/tasks.js";
import { currentRoute } from "../routes.js";
import { forgetDrafts, html, useEffect, useErrorBoundary, useEvent, useState } from "../view.js";
import { AgentPage } from "./agent.js";
import { AgentsPage } from "./agents.js";
import { ConversationPage } from "./conversation.js";
import { Frame } from "./frame.js";
import { InboxPage, useInbox } from "./inbox.js";
import { NewTaskPage } from "./new_task.js";
import { OperatorsPage } from "./operators.js";
import { SignIn } from "./sign_in.js";
import { TriggersPage } from "./triggers.js";
import { Empty, Loading, Problem } from "./widgets.js";

const PERSON = `deputize person ${location.pathname}`;

/** A tab's drafts and its address wait for whoever left them, and go when anyone else comes. */
function handTabTo(person) {
  const last = sessionStorage.getItem(PERSON);
  sessionStorage.setItem(PERSON, person);
  if (!last || last === person) return;
  forgetDrafts();
  history.replaceState(null, "", location.pathname);
}

export function App() {
  const [{ session, problem }, setStanding] = useState({});
  const [route, setRoute] = useState(currentRoute);

  async function enter() {
    setStanding({});
    const refusal = await arrive().then(
      () => "",
      (error) => error.message,
    );
    try {
      // A used link is no fault in a browser that is still signed in.
      const described = await api("session");
      handTabTo(`${described.issuer}#${described.subject}`);
      setRoute(currentRoute());
      setStanding({ session: { ...described, tasks: new Tasks(described.scopes) } });
    } catch (error) {
      setStanding({ session: null, problem: refusal || error.message });
    }
  }
  function leave() {
    signOut();
    handTabTo("");
    setStanding({ session: null });
  }

  useEffect(() => void enter(), []);
  useEvent(window, "hashchange", () => (hasLink() ? enter() : setRoute(currentRoute())));
  useEvent(sessionEvents, "ended", ({ detail }) => {
    if (session) setStanding({ session: null, problem: detail });
  });

  if (session === undefined) return html`<${Loading} />`;
  if (session === null) return html`<${SignIn} problem=${problem} onSignedIn=${enter} />`;
  return html`<${SignedIn} session=${session} route=${route} onSignOut=${leave} />`;
}

function SignedIn({ session, route, onSignOut }) {
  const inbox = useInbox(session);
  useEffect(() => () => session.tasks.close(), [session]);
  // The turns of a conversation each have an address, and share one page.
  const key = route.page === "tasks" && route.id ? "conversation" : `${route.page} ${route.id}`;
  return html`
    <${Frame} session=${session} route=${route} waiting=${inbox.count} onSignOut=${onSignOut}>
      <${Page} key=${key} route=${route} session=${session} inbox=${inbox} />
    <//>
  `;
}

function Page({ route, session, inbox }) {
  const { page, id, step } = route;
  const [error, forgetError] = useErrorBoundary(reportError);
  useEffect(() => void (error && forgetError()), [id]);
  if (error) return html`<${Problem} text="This page cannot be shown: ${error.message}" />`;
  switch (page) {
    case "new":
    case "tasks":
      return page === "tasks" && id
        ? html`<${ConversationPage} id=${id} stepId=${step} session=${session} />`
        : html`<${NewTaskPage} session=${session} />`;
    case "inbox":
      return html`<${InboxPage} session=${session} inbox=${inbox} />`;
    case "agents":
      return id ? html`<${AgentPage} name=${id} />` : html`<${AgentsPage} session=${session} />`;
    case "triggers":
      return html`<${TriggersPage} session=${session} />`;
    case "operators":
    case "spend":
      return html`<${OperatorsPage} session=${session} route=${route} />`;
    default:
      return html`<${Empty} title="There is no such page"><a href="#/">Start a task</a><//>`;
  }
}
