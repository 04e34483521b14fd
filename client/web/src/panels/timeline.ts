// Chooses, scrubs and plays the clip that the goals are solved on top of.
import type { Clip } from "../api/messages";
import type { Bench } from "../model/bench";
import { byId, html, iconButton, type Refresh, setText } from "../page/dom";
import { choiceField, sliderField } from "./fields";

export function timelinePanel(bench: Bench): Refresh {
  const clips = bench.rig.clips.map(
    (clip) => [clip, /^\d+$/.test(clip.name) ? `Clip ${clip.name}` : clip.name] as const,
  );
  const choices = [...clips, [undefined, "Rest pose"] as const];
  const length = (): number => bench.clip?.duration ?? 0;
  const choice = choiceField<Clip | undefined>(
    "Clip",
    choices,
    () => bench.clip,
    (clip) => {
      bench.edit(() => Object.assign(bench, { clip, time: 0 }));
    },
  );

  let startedMs: number | undefined; // when the clip would have been at its start, if it is playing
  const seek = (time: number): void => {
    bench.edit(() => (bench.time = Number(time.toFixed(3))));
  };
  const scrubber = sliderField(
    "Time",
    [0, 1],
    () => bench.time / (length() || 1),
    (share) => {
      startedMs = undefined;
      seek(share * length());
    },
  );
  const play = iconButton("play", "Play");
  play.onclick = () => {
    startedMs = startedMs === undefined ? performance.now() - 1000 * bench.time : undefined;
    seek(bench.time);
  };
  const clock = html("output");
  byId("timeline").replaceChildren(play, choice.element, scrubber.element, clock);
  byId("timeline").hidden = clips.length === 0;

  return () => {
    play.disabled = scrubber.element.disabled = length() === 0;
    if (play.disabled || bench.error) startedMs = undefined;
    play.ariaPressed = String(startedMs !== undefined);
    play
      .querySelector("use")
      ?.setAttribute("href", startedMs === undefined ? "#play-icon" : "#pause-icon");
    setText(clock, `${bench.time.toFixed(2)} / ${length().toFixed(2)} s`);
    choice.refresh();
    scrubber.refresh();
    // Each answer asks for the next frame, so playing goes no faster than the view can draw.
    if (startedMs !== undefined && !bench.isBusy)
      seek(((performance.now() - startedMs) / 1000) % length());
  };
}
