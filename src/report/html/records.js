// The data of every table, and which of it a filter selects. Tables and searches both answer from this.

// A search looks in these fields, and in the names of hosts.
const TICKET_FIELDS = ["ticket", "renews", "frozen_under"];
const NAME_FIELDS = ["owner", "approver", "user", "started_by", "ended_by", "package"];
// What was not seen may be anyone's and in any state, so only a host's name, group or ticket narrows these.
const OF_THE_UNSEEN = ["unknown", "gaps"];
const NO_OWNER = "(nobody)";

// Each record is an object of its fields, and an empty field is "".
function readSections() {
  const { texts, sections } = JSON.parse(document.getElementById("records").textContent);
  const decode = (cell) => (Array.isArray(cell) ? cell.map((place) => texts[place]) : texts[cell]);
  for (const section of sections) {
    section.records = [];
    for (let start = 0; start < section.cells.length; start += section.names.length) {
      const fields = section.names.map((name, column) => [name, decode(section.cells[start + column])]);
      section.records.push(Object.fromEntries(fields));
    }
  }
  return new Map(sections.map((section) => [section.id, section]));
}

function addTo(map, key, value) {
  if (!map.has(key)) map.set(key, []);
  map.get(key).push(value);
}

const sections = readSections();
const hosts = new Map(sections.get("hosts").records.map((host) => [host.host, host]));
const aboutHosts = [...sections.values()].filter(({ id, kind }) => id !== "hosts" && ["records", "details"].includes(kind));
const hostsByCalendar = new Map();
hosts.forEach((host) => addTo(hostsByCalendar, host.calendar, host));

function hostsOf(record) {
  if (record.calendars) return record.calendars.flatMap((number) => hostsByCalendar.get(number) ?? []);
  return hosts.has(record.host) ? [hosts.get(record.host)] : [];
}

const outOfSight = new Set(sections.get("out-of-sight").records);

// What a record has for each filter, or undefined if its table has no such field.
const VALUES = {
  state: (record) => (outOfSight.has(record) ? [record.state, "unknown"] : record.state && [record.state]),
  owner: (record) => ("owner" in record ? [record.owner.toLowerCase() || NO_OWNER] : undefined),
  rule: (record) => (record.rule ? [record.rule] : record.approval_faults?.length ? record.approval_faults : undefined),
};

// `chg-4417` and `CHG0004417` are one ticket.
const ticketKey = (id) => id.toLowerCase().replace(/^#/, "").replace(/^([a-z]+)[-_ ]*0*(?=\d)/, "$1-");

// A search that is the whole of some name or ticket finds only that. Any other finds all that contains it.
function searchFor(words) {
  const [lower, key] = [words.toLowerCase(), ticketKey(words)];
  const isName = (name) => name.toLowerCase() === lower;
  const isTicket = (text) => [text, ...text.split(/[^\w.-]+/)].some((id) => ticketKey(id) === key);
  const contains = (text) => text.toLowerCase().includes(lower);
  const search = (findsName, findsTicket) => ({
    findsHost: (host) => findsName(host.host),
    findsRecord: (record) =>
      NAME_FIELDS.some((field) => record[field] && findsName(record[field])) ||
      TICKET_FIELDS.some((field) => record[field] && findsTicket(record[field])),
  });
  const whole = search(isName, isTicket);
  const isWhole = [...hosts.values()].some(whole.findsHost) || aboutHosts.some(({ records }) => records.some(whole.findsRecord));
  return isWhole ? whole : search(contains, contains);
}

// One filter. A record that has the field is judged by it, and any other by whether its host has such a record.
class Condition {
  constructor(hasField, accepts, acceptsHost = () => false) {
    Object.assign(this, { hasField, accepts, acceptsHost });
    this.hosts = new Set([...hosts.values()].filter(acceptsHost));
    for (const record of aboutHosts.flatMap(({ records }) => records.filter(accepts))) {
      hostsOf(record).forEach((host) => this.hosts.add(host));
    }
  }

  passes(record, host) {
    if (!this.hasField(record)) return this.hosts.has(host);
    return this.accepts(record) || (host !== undefined && this.acceptsHost(host));
  }
}

class Selection {
  constructor({ search, group, ...others }) {
    const found = search && searchFor(search);
    const onField = ([name, wanted]) =>
      new Condition(VALUES[name], (record) => VALUES[name](record)?.includes(wanted.toLowerCase()) ?? false);
    this.ofTheUnseen = [
      found && new Condition((record) => "ticket" in record, found.findsRecord, found.findsHost),
      group && new Condition(() => false, () => false, (host) => host.groups.includes(group)),
    ].filter(Boolean);
    this.all = [...this.ofTheUnseen, ...Object.entries(others).map(onField)];
  }

  foundHosts() {
    return [...hosts.values()].filter((host) => this.ofTheUnseen.every((condition) => condition.hosts.has(host)));
  }

  conditionsOn({ id, kind }) {
    if (kind === "figures") return [];
    return OF_THE_UNSEEN.includes(id) ? this.ofTheUnseen : this.all;
  }

  // For each record of the section, whether it is selected.
  marks(section) {
    const conditions = this.conditionsOn(section);
    if (conditions.length === 0) return section.records.map(() => true);
    if (section.kind === "summary") {
      const identity = (record) => JSON.stringify(section.by.map((name) => record[name]));
      const details = sections.get(section.of);
      const marks = this.marks(details);
      const selected = new Set(details.records.filter((_, place) => marks[place]).map(identity));
      return section.records.map((record) => selected.has(identity(record)));
    }
    return section.records.map((record) => {
      const passes = (host) => conditions.every((condition) => condition.passes(record, host));
      const itsHosts = hostsOf(record);
      return itsHosts.length > 0 ? itsHosts.some(passes) : OF_THE_UNSEEN.includes(section.id) || passes(undefined);
    });
  }
}
