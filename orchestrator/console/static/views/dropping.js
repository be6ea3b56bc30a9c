// Files can be dropped anywhere. They go to the page's goal box, or else to a new task's.
import { go } from "../routes.js";
import { html, useEffect, useEvent, useRef, useState } from "../view.js";
import { Icon } from "./icons.js";

const dropped = [];
const drops = new EventTarget();

/** Give `take` the files that are dropped from now on, and any that wait for a goal box. */
export function useDroppedFiles(take) {
  const collect = () => void (dropped.length && take(dropped.splice(0)));
  useEvent(drops, "drop", collect);
  useEffect(collect, []);
}

export function DropZone({ mayRun }) {
  const [over, setOver] = useState(false);
  // Each element that the pointer crosses is entered before the last one is left.
  const depth = useRef(0);
  const onFiles = (change) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    // The browser would otherwise open the file in place of the page.
    event.preventDefault();
    depth.current = Math.max(change(event), 0);
    setOver(mayRun && depth.current > 0);
  };
  function drop(event) {
    if (mayRun) {
      dropped.push(...event.dataTransfer.files);
      drops.dispatchEvent(new Event("drop"));
      if (dropped.length) go("new");
    }
    return 0;
  }
  useEvent(
    document,
    "dragenter",
    onFiles(() => depth.current + 1),
  );
  useEvent(
    document,
    "dragover",
    onFiles(() => depth.current),
  );
  useEvent(
    document,
    "dragleave",
    onFiles(() => depth.current - 1),
  );
  useEvent(document, "drop", onFiles(drop));
  return (
    over &&
    html`<div class="drop-zone"><p class="row"><${Icon} name="attach" />Drop to attach</p></div>`
  );
}
