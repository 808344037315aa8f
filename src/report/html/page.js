"use strict";
// Laying out thousands of rows is slow, so the screen shows a page of them. Print shows all.
const PAGE = 200;
const MOST_CARDS = 5;
// A cell up to this long, such as a date or a ticket, stays on one line.
const SHORT = 13;
const FILTERS = ["search", "state", "owner", "group", "rule"];
const NO_OWNER = "(nobody)";
const RANK = ["expired", "error", "stale", "warning", "unknown", "active", "frozen", "note", "clear"];
const collator = new Intl.Collator("en", { numeric: true });
const form = document.getElementById("filters");

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const badge = (word) => make("span", { className: `badge ${word}` }, word);
const contains = (text, part) => text.toLowerCase().includes(part.toLowerCase());

function readHosts() {
  const directory = JSON.parse(document.getElementById("directory").textContent);
  const text = (id) => directory.texts[id];
  const hosts = new Map();
  for (const [name, status, groups, entries, held] of directory.hosts) {
    const findings = entries.map((entry) => {
      const [rule, severity, place, message, remedy] = entry.map(text);
      return { rule, severity, place, message, remedy };
    });
    const holds = held.map((entry) => {
      const [state, name, kind, ticket] = entry.map(text);
      return { state, name, kind, ticket };
    });
    hosts.set(name, { name, status: text(status), groups: groups.map(text), findings, holds, exemptions: [] });
  }
  return hosts;
}

// One table, which can be filtered, sorted and paged.
class Listing {
  constructor(table) {
    this.body = table.tBodies[0];
    this.headers = Array.from(table.tHead.rows[0].cells);
    const titles = this.headers.map((header) => header.textContent);
    this.hostColumn = titles.findIndex((title) => /host$/i.test(title));
    this.rows = Array.from(this.body.rows, (element) => {
      const cells = Array.from(element.cells, (cell) => cell.textContent);
      const under = (title) => cells[titles.indexOf(title)];
      const owner = under("Owner") === "" ? NO_OWNER : under("Owner");
      const [state, ticket, rule] = [under("State"), under("Ticket") ?? "", under("Rule")];
      return { element, cells, host: cells[this.hostColumn], state, owner, ticket, rule };
    });
    this.id = table.parentElement.id;
    this.filters = this.hostColumn >= 0 ? FILTERS : titles.includes("Rule") ? ["rule"] : [];
    // What was not seen may be anyone's, and in any state.
    if (["unknown", "gaps"].includes(this.id)) this.filters = ["search", "group"];
    this.count = make("p");
    this.more = make("button", { className: "more" });
    table.before(this.count);
    table.after(this.more);
    this.more.addEventListener("click", () => this.show(this.limit * 5));
    this.headers.forEach((header, column) => {
      header.tabIndex = 0;
      header.addEventListener("click", () => this.sort(column));
      header.addEventListener("keydown", (event) => event.key === "Enter" && this.sort(column));
    });
  }

  filter(wanted) {
    const applied = Object.fromEntries(Object.entries(wanted).filter(([name]) => this.filters.includes(name)));
    for (const row of this.rows) {
      row.matches = matches(row, applied);
    }
    this.matching = this.rows.filter((row) => row.matches).length;
    const total = this.rows.length;
    if (describe(applied)) {
      this.count.textContent = `${this.matching} of ${total} rows, filtered by ${describe(applied)}.`;
    } else {
      this.count.textContent = `${total} ${total === 1 ? "row" : "rows"}${describe(wanted) ? ", not filtered" : ""}.`;
    }
    this.show(PAGE);
  }

  show(limit) {
    this.limit = limit;
    let place = 0;
    for (const row of this.rows) {
      place += row.matches;
      row.element.className = !row.matches ? "filtered" : place > limit ? "later" : "";
      if (row.element.className === "") this.dress(row);
    }
    this.more.hidden = this.matching <= limit;
    this.more.textContent = `Show more (${limit} of ${this.matching} rows are shown)`;
  }

  dress(row) {
    const cells = row.element.cells;
    row.cells.forEach((text, column) => cells[column].classList.toggle("short", text.length <= SHORT));
    if (row.host) {
      const href = `#${new URLSearchParams({ search: row.host })}`;
      cells[this.hostColumn].replaceChildren(make("a", { href, onclick: () => form.scrollIntoView() }, row.host));
    }
  }

  sort(column) {
    const direction = this.headers[column].ariaSort === "ascending" ? -1 : 1;
    this.headers.forEach((header) => header.removeAttribute("aria-sort"));
    this.headers[column].ariaSort = direction === 1 ? "ascending" : "descending";
    const compare = (a, b) => (column === 1 && RANK.indexOf(a) - RANK.indexOf(b)) || collator.compare(a, b);
    this.rows.sort((a, b) => direction * compare(a.cells[column], b.cells[column]));
    this.body.replaceChildren();
    this.rows.forEach((row) => this.body.append(row.element));
    this.show(this.limit);
  }
}

// A row that is no exemption takes its state, owner and ticket from the exemptions of its host.
function matches(row, { search, state, owner, group, rule }) {
  const host = hosts.get(row.host);
  const exemptions = row.owner === undefined ? (host?.exemptions ?? []) : [row];
  const fits = (exemption) => (!state || exemption.state === state) && (!owner || exemption.owner === owner);
  if ((state || owner) && !exemptions.some(fits)) return false;
  if (group && !host?.groups.includes(group)) return false;
  if (rule && row.rule !== rule && !host?.findings.some((finding) => finding.rule === rule)) return false;
  if (!search) return true;
  if (hosts.has(search)) return row.host === search;
  const holds = row.owner === undefined ? (host?.holds ?? []) : [];
  return contains(row.host, search) || [row, ...exemptions, ...holds].some(({ ticket }) => contains(ticket, search));
}

function describe(wanted) {
  return Object.entries(wanted).map(([name, value]) => `${name} "${value}"`).join(", ");
}

function card(host) {
  const exemptions = host.exemptions.map(({ state, ticket, owner }) =>
    make("li", {}, badge(state), ` ${ticket || "No ticket"}, owner ${owner}`),
  );
  for (const { state, name, kind, ticket } of host.holds) {
    exemptions.push(make("li", {}, badge(state), ` ${name} is held (${kind}), ${ticket || "no ticket"}`));
  }
  const findings = host.findings.map(({ rule, severity, place, message, remedy }) =>
    make("li", {}, badge(severity), ` ${rule}: ${message}`, make("p", {}, place, make("br"), `To mend it: ${remedy}`)),
  );
  const article = make("article", {}, make("h2", {}, `${host.name} `, badge(host.status)));
  if (host.groups.length > 0) article.append(make("p", {}, `Groups: ${host.groups.join(", ")}`));
  for (const [title, items] of [["Exemptions", exemptions], ["Findings", findings]]) {
    const none = host.status === "unknown" ? "None known." : "None.";
    article.append(make("h3", {}, title), items.length > 0 ? make("ul", {}, ...items) : make("p", {}, none));
  }
  return article;
}

function cards({ search }) {
  if (!search) return [];
  const found = [...hosts.values()].filter((host) => matches({ host: host.name, ticket: "" }, { search }));
  if (found.length === 0) return [make("p", {}, `No host in this report matches "${search}".`)];
  if (found.length > MOST_CARDS) return [make("p", {}, `${found.length} hosts match. Type more to see all about one.`)];
  return found.map(card);
}

function applyAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const wanted = {};
  for (const name of FILTERS) {
    const value = address.get(name) ?? "";
    form.elements[name].value = value;
    if (value) wanted[name] = name === "search" ? value.trim() : value;
  }
  const words = describe(wanted);
  document.getElementById("filtered").textContent = words && `Filtered by ${words}. The counts above are of all hosts.`;
  document.getElementById("charts").hidden = words !== "";
  document.getElementById("cards").replaceChildren(...cards(wanted));
  listings.forEach((listing) => listing.filter(wanted));
}

function offer(name, values) {
  for (const value of [...new Set(values)].sort(collator.compare)) {
    form.elements[name].append(make("option", { value }, value));
  }
}

const hosts = readHosts();
const listings = Array.from(document.querySelectorAll("table"), (table) => new Listing(table));
const rowsOf = (id) => listings.find((listing) => listing.id === id)?.rows ?? [];
const allExemptions = [...rowsOf("register"), ...rowsOf("ended")];
rowsOf("register").forEach((row) => hosts.get(row.host).exemptions.push(row));
offer("state", allExemptions.map((row) => row.state));
offer("owner", allExemptions.map((row) => row.owner));
offer("group", [...hosts.values()].flatMap((host) => host.groups));
offer("rule", rowsOf("rules").map((row) => row.rule));

form.hidden = false;
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  applyAddress();
});
addEventListener("hashchange", applyAddress);
addEventListener("beforeprint", () => listings.forEach((listing) => listing.show(Infinity)));
addEventListener("afterprint", () => listings.forEach((listing) => listing.show(PAGE)));
applyAddress();
