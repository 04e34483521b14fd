// Inputs that edit one value of the problem, and follow it when it changes by other means.
import { html, type Refresh } from "../page/dom";

export interface Field<Element extends HTMLElement = HTMLElement> {
  readonly element: Element;
  readonly refresh: Refresh;
}

export function numberField(
  label: string,
  decimals: number,
  read: () => number,
  write: (value: number) => void,
): Field<HTMLInputElement> {
  const element = html("input", { type: "number", step: "any", "aria-label": label });
  let isTyping = false;
  const refresh = (): void => {
    if (!isTyping) element.value = String(Number(read().toFixed(decimals)));
  };
  element.oninput = () => (isTyping = true);
  element.onchange = element.onblur = () => {
    if (isTyping && Number.isFinite(element.valueAsNumber)) write(element.valueAsNumber);
    isTyping = false;
    refresh();
  };
  return { element, refresh };
}

export function sliderField(
  label: string,
  [min, max]: [number, number],
  read: () => number,
  write: (value: number) => void,
): Field<HTMLInputElement> {
  const range = { min: String(min), max: String(max), step: "any" };
  const element = html("input", { type: "range", ...range, "aria-label": label });
  element.oninput = () => {
    // The browser keeps fewer digits of a bound than we do, and may round it outwards.
    write(Math.min(Math.max(element.valueAsNumber, min), max));
  };
  return { element, refresh: () => (element.valueAsNumber = read()) };
}

export function choiceField<T>(
  label: string,
  choices: (readonly [T, string])[],
  read: () => T,
  write: (value: T) => void,
): Field<HTMLSelectElement> {
  const element = html("select", { "aria-label": label });
  for (const [, text] of choices) element.append(new Option(text));
  element.onchange = () => {
    const choice = choices[element.selectedIndex];
    if (choice) write(choice[0]);
  };
  const refresh = (): void => {
    const index = choices.findIndex(([value]) => value === read());
    if (element.selectedIndex !== index) element.selectedIndex = index;
  };
  return { element, refresh };
}

/** A caption with its inputs beside it. */
export function row(caption: string, ...inputs: HTMLElement[]): HTMLElement {
  return html("div", { class: "row" }, html("span", {}, caption), html("div", {}, ...inputs));
}
