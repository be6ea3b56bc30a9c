// What surrounds every page: the navigation, the task list and the keys.
import { address, go } from "../routes.js";
import { html, useEffect, useEvent, useRef } from "../view.js";
import { DropZone } from "./dropping.js";
import { Icon } from "./icons.js";
import { TaskList } from "./task_list.js";
import { switchTheme } from "./theme.js";
import { IconButton } from "./widgets.js";

export function Frame({ session, route, waiting, onSignOut, children }) {
  const main = useRef();
  useEvent(document, "keydown", onKey);
  useEffect(() => {
    // A conversation scrolls to its turn.
    if (route.page !== "tasks" || !route.id) window.scrollTo(0, 0);
  }, [route.page, route.id]);

  // An open conversation is marked in the list, and not here.
  const here = { tasks: !route.id && "tasks", spend: "operators" }[route.page] ?? route.page;
  const link = (page, icon, label, count) => html`
    <a class="to-${page}" href=${address(page)} aria-current=${page === here ? "page" : undefined}>
      <${Icon} name=${icon} /><span>${label}</span>${count && html` <b class="count">${count}</b>`}
    </a>
  `;
  const { mayRead } = session.tasks;
  const operates = session.scopes.includes("tasks:operate");
  const standing = [
    session.subject,
    session.issuer,
    [...session.scopes, ...session.roles].join(" "),
  ];
  const exit = html`<${IconButton} icon="leave" label="Sign out" onClick=${onSignOut} />`;
  return html`
    <div class="frame ${route.page === "tasks" && !route.id ? "listing" : ""}">
      <button type="button" class="skip" onClick=${() => main.current.focus()}>
        Skip to the page
      </button>
      <aside>
        <a class="brand" href="#/" aria-label="Deputize">
          <i class="logo" /><span>Deputize</span>
        </a>
        <nav aria-label="Pages">
          ${link("new", "plus", "New task")} ${link("tasks", "list", "Tasks")}
          ${mayRead && link("inbox", "inbox", "Inbox", waiting)}
          ${link("agents", "agents", "Agents")}
          ${mayRead && link("triggers", "clock", "Triggers")}
          ${operates && link("operators", "chart", "Operators")}
        </nav>
        <${TaskList} tasks=${session.tasks} current=${route.id} />
        <footer>
          <span class="who clip" title=${standing.join("\n")}>
            ${session.name}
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
  i: () => go("inbox"),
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
