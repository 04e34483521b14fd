import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/panels.css";
import "./styles/view.css";
import "./styles/charts.css";

import { Client } from "./api/client";
import { Monitor } from "./charts/monitor";
import { byId } from "./page/dom";
import { askForToken } from "./panels/dialogs";
import { Workspace } from "./workspace";

function showTab(): void {
  const tab = location.hash === "#metrics" ? "metrics" : "pose";
  document.body.dataset.tab = tab;
  for (const name of ["pose", "metrics"]) byId(`${name}-tab`).ariaCurrent = String(name === tab);
}

window.onhashchange = showTab;
showTab();

const client = new Client(askForToken);
const workspace = new Workspace(client);
void new Monitor(client, () => workspace.greet()).run();
