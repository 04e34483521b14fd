// The colours of the style sheet, for what is drawn on a canvas.
export type Tone =
  "accent" | "bad" | "chain" | "faint" | "good" | "grid" | "held" | "line" | "link" | "shadow";

export function colourOf(tone: Tone): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${tone}`).trim();
}
