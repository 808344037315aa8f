"use strict";
// Laying out thousands of rows is slow, so the screen shows a page of them. Print shows all.
const PAGE = 200;
const collator = new Intl.Collator("en", { numeric: true });
const RANK = ["expired", "error", "stale", "warning", "unknown", "active", "frozen", "note", "clear"];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0];
  const rows = Array.from(body.rows, (element) => {
    const cells = Array.from(element.cells, (cell) => cell.textContent);
    return { element, cells, text: cells.join(" ").toLowerCase() };
  });
  const filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the rows" });
  const count = make("output");
  const more = make("button", { textContent: "Show more" });
  const controls = make("div", { className: "controls" });
  controls.append(filter, count, more);
  table.before(controls);
  let limit = PAGE;

  const show = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    let matching = 0;
    for (const row of rows) {
      const matches = words.every((word) => row.text.includes(word));
      matching += matches;
      row.element.className = !matches ? "filtered" : matching > limit ? "later" : "";
    }
    count.textContent = `${matching} of ${rows.length} rows match` + (matching > limit ? `; the first ${limit} are on screen` : "");
    controls.classList.toggle("whole", matching === rows.length);
    more.hidden = matching <= limit;
  };
  filter.addEventListener("input", show);
  more.addEventListener("click", () => {
    limit *= 5;
    show();
  });

  const titles = Array.from(table.tHead.rows[0].cells);
  titles.forEach((title, column) => {
    title.replaceChildren(make("button", { textContent: title.textContent }));
    title.addEventListener("click", () => {
      const direction = title.ariaSort === "ascending" ? -1 : 1;
      titles.forEach((other) => other.removeAttribute("aria-sort"));
      title.ariaSort = direction === 1 ? "ascending" : "descending";
      const compare = (a, b) => (column === 1 && RANK.indexOf(a) - RANK.indexOf(b)) || collator.compare(a, b);
      rows.sort((a, b) => direction * compare(a.cells[column], b.cells[column]));
      body.replaceChildren();
      rows.forEach((row) => body.append(row.element));
      show();
    });
  });
  show();
}
