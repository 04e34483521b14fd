// The ways to choose a rig: the daemon's list, the file dialog, and dropping files on the page.
import type { RemoteRig, RigSource } from "../model/remote";
import { byId, html, setText } from "../page/dom";
import { plural } from "../page/words";

export class RigPicker {
  private readonly select = byId("rig") as HTMLSelectElement;
  private served: RigSource[] = [];
  private uploaded: RigSource[] = [];
  private current?: RigSource;

  constructor(onChoice: (source: RigSource) => void, onFiles: (files: File[]) => void) {
    this.select.onchange = () => {
      const source = [...this.served, ...this.uploaded][this.select.selectedIndex];
      if (source) onChoice(source);
    };
    const input = byId("files") as HTMLInputElement;
    byId("open").onclick = () => {
      input.click();
    };
    input.onchange = () => {
      if (input.files?.length) onFiles([...input.files]);
      input.value = ""; // so that the same file can be chosen again
    };

    const hasFiles = (event: DragEvent): boolean => !!event.dataTransfer?.types.includes("Files");
    document.ondragover = (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      byId("drop").hidden = false;
    };
    document.ondragleave = () => (byId("drop").hidden = true);
    document.ondrop = (event) => {
      byId("drop").hidden = true;
      if (!hasFiles(event)) return;
      event.preventDefault();
      onFiles([...(event.dataTransfer?.files ?? [])]);
    };
  }

  setServed(names: string[]): void {
    this.served = names.map((name) => ({ name }));
    this.list();
  }

  /** Shows which rig is open, and what the daemon doubts about it. */
  setOpen({ source, rig }: RemoteRig): void {
    this.current = source;
    if (source.upload)
      this.uploaded = [...this.uploaded.filter(({ name }) => name !== source.name), source];
    this.list();
    byId("warnings").hidden = rig.warnings.length === 0;
    setText(byId("warning-count"), `${plural(rig.warnings.length, "warning")} about this file`);
    byId("warning-list").replaceChildren(...rig.warnings.map((text) => html("li", {}, text)));
  }

  list(): void {
    const { current } = this;
    const sources = [...this.served, ...this.uploaded];
    this.select.replaceChildren(...sources.map(({ name }) => new Option(name)));
    this.select.hidden = sources.length === 0;
    this.select.selectedIndex = sources.findIndex(
      ({ name, upload }) => name === current?.name && upload === current.upload,
    );
  }
}
