// Builds the page. Strings become text nodes or attribute values, and are never parsed as markup.

type Attributes = Record<string, string>;
type Child = Node | string;

/** Brings a part of the page up to date. */
export type Refresh = () => void;

function fill<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A button that shows one of the symbols in index.html. */
export function iconButton(icon: string, label: string): HTMLButtonElement {
  const picture = svg("svg", {}, svg("use", { href: `#${icon}-icon` }));
  return html("button", { class: "icon", "aria-label": label, title: label }, picture);
}

export function byId(id: string): HTMLElement {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element;
}

/** Leaves equal text alone, so that a selection in it lasts and nothing is laid out again. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Runs `action` once before the next frame, however often the result is called. */
export function oncePerFrame(action: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      action();
    });
  };
}
