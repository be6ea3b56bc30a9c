// What surrounds every page: the navigation, the task list and the keys.
import { signOut } from "../network/session.js";
import { address, go } from "../routes.js";
import { html, useAction, useEffect, useEvent, useRef } from "../view.js";
import { DropZone } from "./dropping.js";
import { Icon } from "./icons.js";
import { TaskList } from "./task_list.js";
import { switchTheme } from "./theme.js";
import { IconButton, Problem } from "./widgets.js";

export function Frame({ session, route, onSignedOut, children }) {
  const main = useRef();
  const leaving = useAction();
  useEvent(document, "keydown", onKey);
  useEffect(() => {
    // A conversation scrolls to its turn.
    if (route.page !== "tasks" || !route.id) window.scrollTo(0, 0);
  }, [route.page, route.id]);

  const link = (page, icon, label) => html`
    <a
      class="to-${page}"
      href=${address(page)}
      aria-current=${route.page === page && !route.id ? "page" : undefined}
    >
      <${Icon} name=${icon} /><span>${label}</span>
    </a>
  `;
  const leave = () => leaving.run(() => signOut().then(onSignedOut));
  const exit = html`<${IconButton} icon="leave" label="Sign out" onClick=${leave} />`;
  return html`
    <div class="frame ${route.page === "tasks" && !route.id ? "listing" : ""}">
      <button type="button" class="skip" onClick=${() => main.current.focus()}>
        Skip to the page
      </button>
      <aside>
        <a class="brand" href="#/" aria-label="Deputize">
          <img src="console/static/logo.svg" alt="" /><span>Deputize</span>
        </a>
        <nav aria-label="Pages">
          ${link("new", "plus", "New task")} ${link("tasks", "list", "Tasks")}
          ${link("agents", "agents", "Agents")}
        </nav>
        <${TaskList} tasks=${session.tasks} current=${route.id} />
        <footer>
          <${Problem} text=${leaving.error} />
          <span class="who clip" title="${session.issuer}\n${session.scopes.join(" ")}">
            ${session.subject}
          </span>
          <${IconButton} icon="theme" label="Switch light and dark" onClick=${switchTheme} />
          ${!session.no_auth && exit}
        </footer>
      </aside>
      <main ref=${main} tabindex="-1">${children}</main>
      <${DropZone} mayRun=${session.tasks.mayRun} />
    </div>
  `;
}

const KEYS = {
  n() {
    go("new");
    document.querySelector(".page-new textarea")?.focus();
  },
  a: () => go("agents"),
  "/": () => document.querySelector(".tasks input")?.focus(),
  j: () => openNeighbour(1),
  k: () => openNeighbour(-1),
};

function onKey(event) {
  // The other keys work only outside a field.
  const inField = event.target.matches?.(":is(input, textarea):not(dialog *)");
  if (event.key === "Escape" && inField && !event.isComposing) event.target.blur();
  const typing = event.target.closest?.("input, textarea, select, dialog");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
}

function openNeighbour(offset) {
  const links = [...document.querySelectorAll(".tasks li a")];
  const next = links[links.findIndex((link) => link.hasAttribute("aria-current")) + offset];
  next?.focus();
  next?.click();
}
