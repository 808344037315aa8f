// One table, which can be filtered, sorted and paged.

// Laying out thousands of rows is slow, so the screen shows a page of them. Print shows all.
const PAGE = 200;
// A cell up to this long, such as a date or a ticket, stays on one line.
const SHORT = 13;
const WORST_FIRST = ["expired", "error", "stale", "warning", "unknown", "active", "note", "scheduled", "renewed", "lifted"];
const collator = new Intl.Collator("en", { numeric: true });

class Listing {
  constructor(table) {
    this.section = sections.get(table.parentElement.id);
    this.body = table.tBodies[0];
    this.headers = Array.from(table.tHead.rows[0].cells);
    this.titles = this.headers.map((header) => header.textContent);
    this.hostColumn = this.titles.findIndex((title) => /host$/i.test(title));
    const textsOf = (element) => Array.from(element.cells, (cell) => cell.textContent);
    this.rows = Array.from(this.body.rows, (element, place) => ({ element, place, cells: textsOf(element) }));
    this.order = "";
    this.count = table.parentElement.querySelector(".count");
    this.more = make("button", { className: "more", onclick: () => this.show(this.limit * 5) });
    table.after(this.more);
  }

  // The order after a click on this title: `Host`, then `-Host`, then the report's own.
  nextOrder(title) {
    return this.order === title ? `-${title}` : this.order === `-${title}` ? "" : title;
  }

  sort(order) {
    if (order === this.order) return;
    this.order = order;
    const [column, direction] = [this.titles.indexOf(order.replace(/^-/, "")), order.startsWith("-") ? -1 : 1];
    this.headers.forEach((header, place) => {
      header.ariaSort = place !== column ? null : direction === 1 ? "ascending" : "descending";
    });
    const rank = (text) => (["State", "Severity"].includes(this.titles[column]) ? WORST_FIRST.indexOf(text) : 0);
    const compare = (a, b) => (a === "") - (b === "") || direction * (rank(a) - rank(b) || collator.compare(a, b));
    this.rows.sort((a, b) => (column >= 0 && compare(a.cells[column], b.cells[column])) || a.place - b.place);
    this.body.replaceChildren();
    this.rows.forEach((row) => this.body.append(row.element));
  }

  filter(selection) {
    this.marks = selection.marks(this.section);
    this.matching = this.marks.filter(Boolean).length;
    const [all, applied] = [counted(this.rows.length, "row"), selection.conditionsOn(this.section).length];
    if (applied === selection.all.length) {
      this.count.textContent = applied > 0 ? `The filter leaves ${this.matching} of ${all}.` : `${all}.`;
    } else {
      this.count.textContent = applied > 0 ? `${this.matching} of ${all} may match.` : `${all}, not filtered.`;
    }
    if (applied > 0 && this.section.kind === "summary") this.count.append(" What is in a row is not filtered.");
    this.show(PAGE);
  }

  show(limit) {
    this.limit = limit;
    let shown = 0;
    for (const row of this.rows) {
      shown += this.marks[row.place];
      row.element.className = !this.marks[row.place] ? "filtered" : shown > limit ? "later" : "";
      if (row.element.className === "") this.dress(row);
    }
    this.body.parentElement.hidden = this.matching === 0;
    this.more.hidden = this.matching <= limit;
    this.more.textContent = `Show more (${limit} of ${this.matching} rows are shown)`;
  }

  dress(row) {
    const cells = row.element.cells;
    row.cells.forEach((text, column) => cells[column].classList.toggle("short", text.length <= SHORT));
    const { host } = this.section.records[row.place];
    if (host) {
      const href = `#${new URLSearchParams({ search: host })}`;
      const link = make("a", { href, onclick: () => document.getElementById("filters").scrollIntoView() }, row.cells[this.hostColumn]);
      cells[this.hostColumn].replaceChildren(link);
    }
  }
}
