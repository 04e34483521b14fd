// What is laid over the page: the token's form, "Copy as request", and notices.
import { pathOf } from "../api/client";
import { asIkctl, asJson } from "../api/export";
import type { Bench } from "../model/bench";
import { byId, setText } from "../page/dom";

export function askForToken(wasRefused: boolean): Promise<string> {
  const dialog = byId("token-dialog") as HTMLDialogElement;
  const input = byId("token") as HTMLInputElement;
  byId("token-refused").hidden = !wasRefused;
  input.value = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(input.value.trim());
    };
  });
}

function offer(id: string, text: string): void {
  const [block, button] = [byId(id), byId(`copy-${id}`)];
  setText(block, text);
  setText(button, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setText(button, "Copied");
    } catch {
      // Browsers keep the clipboard from a page that came over plain HTTP from another machine.
      getSelection()?.selectAllChildren(block);
      setText(button, "Press Ctrl+C");
    }
  };
}

export function showRequest({ answer: { call, outcomes }, index, remote }: Bench): void {
  offer("json", asJson(call));
  offer("ikctl", asIkctl(call));
  setText(byId("route"), `POST /${pathOf(call)}`);
  const notes = [
    outcomes.length > 1 ? `The pose on screen is solution ${index + 1} of the answer.` : "",
    remote.source.upload
      ? "The rig is named by its id, which lasts while the daemon caches it."
      : "",
  ];
  setText(byId("request-notes"), notes.join(" ").trim());
  (byId("request-dialog") as HTMLDialogElement).showModal();
}

/** Shows a fault until it is dismissed. Without a text, takes the last one away. */
export function notify(text = ""): void {
  setText(byId("notice-text"), text);
  byId("notice").hidden = text === "";
  byId("dismiss").onclick = () => {
    notify();
  };
}
