// A chart is drawn when it first comes into view, so the page opens at once however many it has.
const unseen = new IntersectionObserver((entries) => {
  for (const entry of entries) if (entry.isIntersecting) draw(entry.target);
}, { rootMargin: "300px" });

function draw(chart) {
  if (chart.data || chart.closest("details:not([open])")) return;
  const { data, layout } = JSON.parse(chart.dataset.figure);
  if (chart.clientWidth < 500 && chart.matches(".labelled")) {
    layout.yaxis.ticklabelposition = "inside"; // long labels would leave no room for the plot
    layout.margin.l = 0;
  }
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // a finger scrolls the page
  Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
}

function drawAll(within) {
  within.querySelectorAll(".chart").forEach(draw);
}

document.querySelectorAll(".chart").forEach((chart) => unseen.observe(chart));
addEventListener("beforeprint", () => drawAll(document));

const list = document.querySelector(".list");
const assets = document.querySelectorAll(".asset");
assets.forEach((asset) => asset.addEventListener("toggle", () => drawAll(asset)));
document.getElementById("more")?.addEventListener("click", () => list.classList.add("whole"));
document.getElementById("filter")?.addEventListener("input", (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  list.classList.toggle("whole", wanted !== "");
  for (const asset of assets) {
    asset.hidden = !asset.querySelector("summary").textContent.toLowerCase().includes(wanted);
  }
  document.getElementById("no-match").hidden = [...assets].some((asset) => !asset.hidden);
});

// Last week's page must not pass for this morning's.
const age = document.getElementById("age");
const days = age ? Math.floor((Date.now() - Date.parse(age.dataset.asOf)) / 86_400_000) : 0;
if (days >= 2) {
  age.textContent = `${days.toLocaleString("en")} days old`;
  age.hidden = false;
}
