// The answer to a search: for each host that it finds, every field of every record about that host.

const MOST_OPEN_CARDS = 5;
const MOST_CARDS = 200;
const BADGE_FIELDS = ["state", "severity"];
const NOT_ON_A_CARD = ["host", "calendars", "last_exemptions", ...BADGE_FIELDS];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const badge = (word) => make("span", { className: `badge ${word}` }, word);
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function entry(record) {
  const badges = BADGE_FIELDS.filter((name) => record[name]).map((name) => badge(record[name]));
  const fields = Object.entries(record).filter(([name, value]) => value.length > 0 && !NOT_ON_A_CARD.includes(name));
  const field = ([name, value]) => make("span", {}, make("small", {}, name.replaceAll("_", " ")), ` ${[value].flat().join("; ")}`);
  return make("li", {}, ...badges, ...fields.map(field));
}

function contentOf(host) {
  const content = host.groups.length > 0 ? [make("p", {}, `Groups: ${host.groups.join(", ")}`)] : [];
  const isAboutIt = (record) => record.host === host.host || record.calendars?.includes(host.calendar);
  for (const { title, records } of aboutHosts) {
    const its = records.filter(isAboutIt);
    if (its.length > 0) content.push(make("h3", {}, title), make("ul", {}, ...its.map(entry)));
  }
  if (!sections.get("patching").records.some(isAboutIt)) {
    content.push(make("p", {}, "Its patch state was not read, so it may have holds that are not listed."));
  }
  return content;
}

// A closed card is filled when it is first opened.
function card(host, open) {
  const details = make("details", { open }, make("summary", {}, make("h2", {}, `${host.host} `, badge(host.verdict))));
  const fill = () => details.open && details.children.length === 1 && details.append(...contentOf(host));
  details.addEventListener("toggle", fill);
  fill();
  return details;
}

function cards(search, selection) {
  const found = selection.foundHosts();
  const unseen = sections.get("unknown").records.length;
  const isOneHost = found.length === 1 && found[0].host === search;
  const doubt = unseen > 0 && !isOneHost ? ` There may be more behind the ${counted(unseen, "row")} of unknown hosts.` : "";
  const cut = found.length > MOST_CARDS ? ` The first ${MOST_CARDS} are here, and the tables have all.` : "";
  const sentence = `"${search}" finds ${found.length > 0 ? counted(found.length, "host") : "nothing"} in this report's scope.`;
  const shown = found.slice(0, MOST_CARDS).map((host) => card(host, found.length <= MOST_OPEN_CARDS));
  return [make("p", {}, sentence + cut + doubt), ...shown];
}
