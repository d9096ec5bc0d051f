"use strict";
// A site's words enter the page only as text nodes, never as markup.

const { origin: siteOrigin, readableOrigin } = document.documentElement.dataset;
const collator = new Intl.Collator(undefined, { numeric: true });
const LINKERS_IN_VIEW = 2;

const grouped = (number) => number.toLocaleString("en");

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Left alone, neighbouring right-to-left segments would swap places. Isolated, each reads in its own direction.
function segments(address) {
  const parts = address.split(/([/?&=])/).filter(Boolean);
  return element("span", { dir: "ltr" }, ...parts.map((part) => (/^[/?&=]$/.test(part) ? part : element("bdi", {}, part))));
}

function prose(text) {
  return text.split(/((?:https?:\/|(?<!\S))\/\S+)/).map((part, index) => (index % 2 ? segments(part) : part));
}

// An address is its text, or [text, URL] where the two differ by more than a browser's own escaping.
const addressText = (address) => (Array.isArray(address) ? address[0] : address);

function link(address) {
  const target = Array.isArray(address) ? address[1] : address;
  const href = target.startsWith("/") ? siteOrigin + target : target;
  const text = segments(addressText(address));
  return /^https?:\/\//.test(href) ? element("a", { href, target: "_blank", rel: "noopener noreferrer" }, text) : text;
}

function linkers(pages, total) {
  const items = pages.map(([page, text]) =>
    element("li", {}, link(page), ...(text ? [" ", element("q", {}, element("bdi", {}, text))] : [])));
  if (total > pages.length) items.push(element("li", { className: "quiet" }, `${grouped(total - pages.length)} not listed here`));
  const list = element("ul", {}, ...items.splice(0, Math.min(LINKERS_IN_VIEW, pages.length)));
  if (!items.length) return [list];
  const summary = element("summary", {}, `${grouped(total - list.children.length)} more`);
  return [list, element("details", {}, summary, element("ul", {}, ...items))];
}

// For each type of column: the nodes of a cell, and the text that it is filtered and sorted by.
const CELLS = {
  address: { draw: (address) => [link(address)], text: addressText },
  text: { draw: (text) => [element("div", { dir: "auto" }, ...prose(text))], text: String },
  number: { draw: (number) => [grouped(number)], text: () => "" },
  hops: {
    draw: (hops) => [element("ol", {}, ...hops.map((hop) => element("li", {}, link(hop))))],
    text: (hops) => hops.map(addressText).join(" "),
  },
  linkers: {
    draw: (pages, row) => linkers(pages, row.at(-1)),
    text: (pages) => pages.map(([page, text]) => `${addressText(page)} ${text}`).join(" "),
  },
};

// Persian is typed with Arabic or Persian letters and digits, and with or without the half-space.
const LOOK_ALIKES = { "ي": "ی", "ى": "ی", "ك": "ک", "\u200c": "" };
const folded = (text) =>
  text.toLowerCase().replace(/[يىك\u200c٠-٩۰-۹]/g, (letter) => LOOK_ALIKES[letter] ?? letter.charCodeAt(0) % 16);

// An address may be pasted whole and escaped, while rows hold decoded paths.
function searchWords(query) {
  const decoded = query.replace(/(%[89a-f][0-9a-f])+/gi, (escapes) =>
    new TextDecoder().decode(Uint8Array.from(escapes.slice(1).split("%"), (hex) => parseInt(hex, 16))));
  return folded(decoded.replace(`${siteOrigin}/`, "/").replace(`${readableOrigin}/`, "/")).split(/\s+/).filter(Boolean);
}

function setUpListing(listing) {
  const [filter, body, status, size, previous, next, data] = [
    "input", "tbody", "[role=status]", "select", ".previous", ".next", "script",
  ].map((selector) => listing.querySelector(selector));
  const headings = [...listing.querySelectorAll("th")];
  const types = headings.map((heading) => heading.className);
  const rows = JSON.parse(data.textContent);
  data.remove();

  const textOf = (row, column) => (row[column] ? CELLS[types[column]].text(row[column]) : "");
  let order = rows.map((_, index) => index);
  let matching = order;
  let searchable;
  let first = 0;

  function cell(row, column) {
    const empty = row[column] === null || row[column] === "";
    const node = element("td", { className: types[column] }, ...(empty ? [] : CELLS[types[column]].draw(row[column], row)));
    node.dataset.heading = headings[column].textContent;
    return node;
  }

  function show(from) {
    first = Math.max(0, from);
    const page = matching.slice(first, first + Number(size.value)).map((index) => rows[index]);
    body.replaceChildren(...page.map((row) => element("tr", {}, ...types.map((_, column) => cell(row, column)))));
    const among = matching.length < rows.length ? ` (filtered from ${grouped(rows.length)})` : "";
    status.textContent = page.length
      ? `${grouped(first + 1)}–${grouped(first + page.length)} of ${grouped(matching.length)}${among}`
      : "Nothing matches the filter";
    previous.disabled = first === 0;
    next.disabled = first + page.length >= matching.length;
  }

  function applyFilter() {
    const words = searchWords(filter.value);
    if (words.length) searchable ??= rows.map((row) => folded(types.map((_, column) => textOf(row, column)).join(" ")));
    matching = order.filter((index) => words.every((word) => searchable[index].includes(word)));
    show(0);
  }

  function sortBy(column) {
    const numeric = types[column] === "number";
    const current = headings[column].ariaSort;
    const descending = current ? current === "ascending" : numeric;
    for (const heading of headings) heading.ariaSort = null;
    headings[column].ariaSort = descending ? "descending" : "ascending";
    const keys = rows.map((row) => (numeric ? row[column] : textOf(row, column)));
    const compare = numeric ? (a, b) => a - b : collator.compare;
    order.sort((a, b) => (descending ? -1 : 1) * compare(keys[a], keys[b]));
    applyFilter();
  }

  headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
  filter.addEventListener("input", applyFilter);
  size.addEventListener("change", () => show(0));
  previous.addEventListener("click", () => show(first - Number(size.value)));
  next.addEventListener("click", () => show(first + Number(size.value)));
  listing.classList.toggle("short", rows.length <= Number(size.value));
  show(0);
  listing.hidden = false;
}

for (const node of document.querySelectorAll("[data-address]")) node.replaceChildren(segments(node.textContent));
for (const node of document.querySelectorAll("[data-prose]")) node.replaceChildren(...prose(node.textContent));
document.querySelectorAll(".listing").forEach(setUpListing);
