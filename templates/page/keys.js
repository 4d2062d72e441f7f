// The page works without this script, which adds keys, a theme switch, and links that open what they lead to.
function reveal(details) {
  for (let fold = details; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  land(details.querySelector("summary"));
}

function land(summary) {
  summary.focus({ preventScroll: true });
  summary.scrollIntoView({ block: "center" });
}

function follow(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.matches("details")) reveal(target);
  if (target?.matches(".line")) target.closest("details").open = true;
  return target?.matches("details");
}

function step(selector, forward) {
  const stops = [...document.querySelectorAll(selector)].filter((summary) => summary.checkVisibility());
  const side = forward ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  if (!forward) stops.reverse();
  const next = stops.find((summary) => document.activeElement.compareDocumentPosition(summary) & side) ?? stops[0];
  if (next) land(next);
}

const MISSED = ".mark.bad > summary";
const KEYS = { j: ["summary", true], k: ["summary", false], n: [MISSED, true], p: [MISSED, false] };

addEventListener("keydown", (event) => {
  if (KEYS[event.key] && !(event.ctrlKey || event.metaKey || event.altKey)) step(...KEYS[event.key]);
});

addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link && follow(link.hash)) event.preventDefault();
});

document.getElementById("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});

follow(location.hash);
