import { render } from "./vendor/preact.js";
import { html } from "./view.js";
import { App } from "./views/app.js";

render(html`<${App} />`, document.getElementById("app"));
