// The address holds the filters and each table's order, so Back undoes a step and a link shows the same view.

const FILTERS = ["search", "state", "owner", "group", "rule"];
const form = document.getElementById("filters");
const listings = Array.from(document.querySelectorAll("table"), (table) => new Listing(table));
// A word that is being typed is one step, however many keys it takes.
let isTyping = false;

function readAddress() {
  return new URLSearchParams([...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value));
}

function change(name, value) {
  const address = readAddress();
  if (value) address.set(name, value);
  else address.delete(name);
  history[isTyping && name === "search" ? "replaceState" : "pushState"](null, "", `#${address}`);
  isTyping = name === "search";
  applyAddress();
}

function applyAddress() {
  const address = readAddress();
  const wanted = {};
  for (const name of FILTERS) {
    const value = address.get(name) ?? "";
    form.elements[name].value = value;
    if (value.trim()) wanted[name] = name === "search" ? value.trim() : value;
  }
  const selection = new Selection(wanted);
  const words = Object.entries(wanted).map(([name, value]) => `${name} "${value}"`).join(", ");
  document.getElementById("filtered").textContent = words && `Filtered by ${words}. The counts above are not filtered.`;
  document.getElementById("charts").hidden = words !== "";
  document.getElementById("cards").replaceChildren(...(wanted.search ? cards(wanted.search, selection) : []));
  for (const listing of listings) {
    listing.sort(address.get(`sort-${listing.section.id}`) ?? "");
    listing.filter(selection);
  }
}

function offer(name, values) {
  for (const value of [...new Set(values)].filter(Boolean).sort(collator.compare)) {
    form.elements[name].append(make("option", { value }, value));
  }
}

const allRecords = aboutHosts.flatMap(({ records }) => records);
for (const [name, valuesOf] of Object.entries(VALUES)) {
  offer(name, allRecords.flatMap(valuesOf));
}
offer("group", [...hosts.values()].flatMap((host) => host.groups));

form.hidden = false;
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => change(target.name, target.value));
form.addEventListener("change", () => (isTyping = false));
for (const listing of listings) {
  listing.headers.forEach((header, column) => {
    header.tabIndex = 0;
    header.onclick = () => change(`sort-${listing.section.id}`, listing.nextOrder(listing.titles[column]));
    header.onkeydown = ({ key }) => {
      if (key === "Enter") header.click();
    };
  });
}
// To follow a link of the contents would take the filters out of the address.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.hash).scrollIntoView();
  });
}
addEventListener("hashchange", () => {
  isTyping = false;
  applyAddress();
});
addEventListener("beforeprint", () => listings.forEach((listing) => listing.show(Infinity)));
addEventListener("afterprint", () => listings.forEach((listing) => listing.show(PAGE)));
applyAddress();
