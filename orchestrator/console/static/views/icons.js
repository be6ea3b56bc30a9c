import { html } from "../view.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";
const SHIELD = "M8 1.75l5 1.75v4c0 3-2 5.5-5 6.75c-3-1.25-5-3.75-5-6.75v-4z";
const PATHS = {
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  list: "M2.5 4h11M2.5 8h11M2.5 12h7",
  agents: "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
  inbox: "M2 9l1.75-6h8.5L14 9v4H2zM2 9h3.5l1 1.75h3l1-1.75H14",
  clock: `${RING}M8 4.5V8l2.25 1.5`,
  bolt: "M9 1.75L3.25 9H7.5L7 14.25L12.75 7H8.5z",
  chart: "M3 13.5V9M8 13.5v-11M13 13.5V6",
  back: "M10 3.5L5.5 8L10 12.5",
  file: "M4 1.75h5l3.5 3.5v9H4zM9 1.75v3.5h3.5",
  download: "M8 2v8M4.5 7L8 10.5L11.5 7M3 13.5h10",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  retry: "M2.75 8a5.25 5.25 0 1 0 1.6-3.8M4 1.5v3h3",
  shield: SHIELD,
  checked: `${SHIELD}M5.75 7.9l1.6 1.6l2.9-3.25`,
  denied: `${RING}M3.6 3.6l8.8 8.8`,
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9M10.25 10.25l3.25 3.25",
  image: "M2 3h12v10H2zM2 11l3.5-3.5l3 3l2-2L14 12M10.5 5.9v.1",
  attach:
    "M13 7.5l-5 5a3.2 3.2 0 0 1-4.5-4.5l5.2-5.2a2.1 2.1 0 0 1 3 3L6.6 10.9a1 1 0 0 1-1.5-1.5l4.4-4.4",
  chevron: "M6 3.5L10.5 8L6 12.5",
  theme: `${RING}M8 1.75v12.5M8 5l4-1.5M8 8.5l5.8-2.2M8 12l6-2.4`,
  leave: "M6 2.5H3v11h3M10.5 5l3 3l-3 3M6.5 8h7",
  done: `${RING}M5.25 8.25l2 2l3.5-4`,
  failed: `${RING}M5.75 5.75l4.5 4.5M10.25 5.75l-4.5 4.5`,
  stopped: `${RING}M5.25 8h5.5`,
  asking: `${RING}M6.25 6.4a1.75 1.75 0 1 1 2.6 1.5c-.6.35-.85.6-.85 1.1M8 11.2v.1`,
  warning: `${RING}M8 4.75v3.75M8 11v.1`,
  busy: "M8 1.75a6.25 6.25 0 1 1-6.25 6.25",
  idle: RING,
};

export const Icon = ({ name }) => html`
  <svg class="icon icon-${name}" viewBox="0 0 16 16" aria-hidden="true">
    <path d=${PATHS[name]} />
  </svg>
`;
