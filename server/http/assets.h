// The status page's style and script.
#pragma once

namespace nadir {

inline constexpr const char* kPageStyle = R"css(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2330; background: #fff;
       max-width: 72rem; margin: 0 auto; padding: 0 1.25rem 3rem; }
header { display: flex; gap: .75rem; align-items: baseline; padding: 1rem 0;
         border-bottom: 1px solid #d9dde4; }
header a { font-size: 1.35rem; font-weight: 700; color: inherit; }
header :last-child { margin-left: auto; }
h1 { font-size: 1.3rem; margin: 1.5rem 0 .5rem; }
h2 { font-size: 1.05rem; margin: 1.75rem 0 .5rem; }
a { color: #0b5cad; text-decoration: none; }
a:hover { text-decoration: underline; }
code { font: .92em ui-monospace, monospace; }
.quiet, th, dt { color: #5b6575; font-weight: normal; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #e8ebf0;
         white-space: nowrap; }
td bdi { display: block; max-width: 14rem; overflow: hidden; text-overflow: ellipsis; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: .25rem 1.25rem;
     margin: 0; align-content: start; }
dd { margin: 0; overflow-wrap: anywhere; }
#counts, .panels { display: flex; flex-wrap: wrap; gap: .75rem; }
#counts div { flex: 1 0 5rem; padding: .5rem .8rem; background: #f3f5f8; border-radius: 6px; }
#counts b { display: block; font-size: 1.5rem; white-space: nowrap; }
.panels > dl { flex: 1 1 22rem; }
svg { max-width: 100%; height: auto; }
progress { width: 5rem; vertical-align: middle; }
.running { color: #0b5cad; } .succeeded { color: #17703a; } .failed { color: #b3261e; }
#stale { background: #fdf0d5; padding: .5rem .8rem; border-radius: 6px; }
)css";

// A page that is marked as live fetches itself each second, and swaps in what has changed.
inline constexpr const char* kPageScript = R"js(
async function refresh() {
  const shown = document.querySelector("main");
  const stale = document.getElementById("stale");
  if (!shown.hasAttribute("data-live")) return;
  if (!document.hidden && getSelection().isCollapsed) {
    try {
      const url = location.origin + location.pathname + location.search;
      const response = await fetch(url, {signal: AbortSignal.timeout(10000)});
      const text = await response.text();
      if (!response.ok) throw new Error(text);
      patch(shown, new DOMParser().parseFromString(text, "text/html").querySelector("main"));
      stale.hidden = true;
    } catch (error) {
      stale.textContent = "This page is out of date: " + error.message;
      stale.hidden = false;
    }
  }
  setTimeout(refresh, 1000);
}

// Elements that stay keep their focus and their scroll position.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const children = [...fresh.childNodes];
  if (shown.cloneNode().isEqualNode(fresh.cloneNode()) &&
      shown.childNodes.length === children.length) {
    [...shown.childNodes].forEach((child, k) => patch(child, children[k]));
  } else {
    shown.replaceWith(fresh);
  }
}

setTimeout(refresh, 1000);
)js";

}  // namespace nadir
