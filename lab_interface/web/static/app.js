// Draws plots, fetches the parts of a page that wait on the models, and follows long work.
"use strict";

// Naming the buttons leaves out any that would send a plot to another site.
const PLOT_CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]] };
// What fits between the margins of A4 and Letter paper.
const PAPER_WIDTH_PX = 680;

const STOPPED = "The app does not answer, so it has probably been stopped. No saved result is lost. Start glassloop again.";
// How often a page asks whether long work has ended, and how many silences mean that the app has gone.
const FOLLOW_MS = 250;
const SILENCES = 8;

function drawPlots(root) {
  for (const plot of root.querySelectorAll(".plot")) {
    const figure = JSON.parse(plot.previousElementSibling.textContent);
    // On a touch screen, a finger on a plot should scroll the page.
    if (matchMedia("(pointer: coarse)").matches) figure.layout.dragmode = false;
    Plotly.newPlot(plot, figure.data, figure.layout, PLOT_CONFIG);
  }
}

async function load(part) {
  try {
    const response = await fetch(part.dataset.load, { headers: { "X-Part": "1" } });
    if (!response.headers.get("Content-Type").startsWith("text/html")) throw new Error(response.statusText);
    part.innerHTML = await response.text();
  } catch {
    part.innerHTML = `<p class="message error">${STOPPED}</p>`;
  }
  drawPlots(part);
  if (part.querySelector("[data-pick]")) offerPicking(part.closest(".waiting"));
}

// A click on a DSC plot fills in the chosen temperature, and each one that was changed is drawn.
function offerPicking(card) {
  const plot = card.querySelector(".plot");
  const buttons = [...card.querySelectorAll("[data-pick]")];
  const box = (button) => card.querySelector(`input[name="${button.dataset.pick}"]`);
  const drawChanged = () => {
    const changed = buttons.filter((button) => Number(box(button).value) && box(button).value !== box(button).defaultValue);
    const shapes = changed.map((button) => {
      const x = Number(box(button).value);
      const label = { text: `${button.textContent} ${x} ${button.dataset.unit}`, textposition: "end", textangle: 0, xanchor: "right", yanchor: "top" };
      return { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { width: 1, dash: "dash" }, label };
    });
    Plotly.relayout(plot, { shapes });
  };
  Plotly.relayout(plot, { hovermode: "x", hoverdistance: -1 });
  for (const button of buttons) {
    box(button).addEventListener("change", drawChanged);
    button.addEventListener("click", () => {
      const press = button.ariaPressed !== "true";
      for (const other of buttons) other.ariaPressed = press && other === button;
    });
  }
  plot.on("plotly_click", ({ points }) => {
    const chosen = buttons.find((button) => button.ariaPressed === "true");
    if (!chosen || !points.length) return;
    box(chosen).value = points[0].x.toFixed(1);
    drawChanged();
  });
}

async function follow(notice, silences = 0) {
  const answer = await fetch(notice.dataset.follow).then((response) => response.json()).catch(() => null);
  if (answer && (!answer.running || silences >= SILENCES)) return location.reload();
  if (answer?.progress) notice.querySelector("b").textContent = answer.progress;
  if (!answer && silences === SILENCES) Object.assign(notice, { className: "message error", textContent: STOPPED });
  setTimeout(follow, silences < SILENCES ? FOLLOW_MS : 10 * FOLLOW_MS, notice, answer ? 0 : silences + 1);
}

// Rows of the settings form.
document.addEventListener("click", ({ target }) => {
  const entries = target.closest(".entries");
  if (target.matches("[data-add]")) {
    const template = entries.querySelector("template");
    template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll(".NEW.", `.${entries.dataset.next++}.`));
    template.previousElementSibling.querySelector("input, select").focus();
  } else if (target.matches("[data-remove]")) {
    target.form.dataset.guarded = "changed";
    target.closest(".entry").remove();
  }
});
// The browser asks before what was typed in the settings is left behind.
document.addEventListener("input", ({ target }) => {
  if (target.form?.matches("[data-guarded]")) target.form.dataset.guarded = "changed";
});
document.addEventListener("submit", ({ target }) => delete target.dataset.guarded);
addEventListener("beforeunload", (event) => document.querySelector('[data-guarded="changed"]') && event.preventDefault());

function setPlotWidths(width) {
  for (const plot of document.querySelectorAll(".js-plotly-plot")) {
    plot.style.width = width;
    Plotly.relayout(plot, { width: plot.clientWidth });
    delete plot.layout.width;
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  const limit = Number(target.dataset.maxBytes);
  const tooLarge = target.files[0]?.size > limit;
  target.setCustomValidity(tooLarge ? `This file is larger than the limit of ${limit / 1e6} MB.` : "");
  target.reportValidity();
});
// Masses for other choices than those shown must not reach the balance, on the screen or on paper.
document.addEventListener("input", ({ target }) => {
  if (target.closest("[data-sheet]")) document.body.classList.add("stale");
});
// Back shows the masses that the page came with, so the boxes must say again what they said then.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  document.querySelector("[data-sheet]")?.reset();
  document.body.classList.remove("stale");
});
addEventListener("beforeprint", () => setPlotWidths(`${PAPER_WIDTH_PX}px`));
addEventListener("afterprint", () => setPlotWidths(""));

drawPlots(document);
for (const part of document.querySelectorAll("[data-load]")) {
  const folded = part.closest("details:not([open])");
  if (folded) folded.addEventListener("toggle", () => load(part), { once: true });
  else load(part);
}
if (document.querySelector("[data-print]")) {
  history.replaceState(null, "", location.href.replace(/&print=1$/, ""));
  print();
}
document.querySelectorAll("[data-follow]").forEach((notice) => follow(notice));
document.querySelector(".at-fault")?.scrollIntoView({ block: "center" });
