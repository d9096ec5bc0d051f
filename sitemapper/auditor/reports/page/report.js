// The tables: drawing, filtering, sorting, paging and printing. It runs after text.js.

const collator = new Intl.Collator(locale, { numeric: true });
const LINKERS_IN_VIEW = 2;
const MAX_PRINTED_ROWS = 1000;

// An address is its text, or [text, URL] where the two differ by more than a browser's own escaping.
const addressText = (address) => (Array.isArray(address) ? address[0] : address);

function link(address) {
  const target = Array.isArray(address) ? address[1] : address;
  const href = target.startsWith("/") ? siteOrigin + target : target;
  const text = addressNode(addressText(address));
  return /^https?:\/\//.test(href) ? element("a", { href, target: "_blank", rel: "noopener noreferrer" }, text) : text;
}

// The first few items, and the rest behind a summary. What the filter matched is never among the hidden ones.
function foldedList(items, { inView, words, text, draw, summary, footnote }) {
  const shown = new Set(items.slice(0, inView));
  for (const word of words) shown.add(items.find((item) => folded(text(item)).includes(word)));
  const list = (some) => element("ul", {}, ...some.map((item) => element("li", {}, ...draw(item))));
  const [first, rest] = [items.filter((item) => shown.has(item)), items.filter((item) => !shown.has(item))];
  if (!rest.length && !footnote) return [list(first)];
  const end = footnote ? [element("p", { className: "quiet" }, footnote)] : [];
  return [list(first), element("details", {}, element("summary", {}, summary(first.length)), list(rest), ...end)];
}

const linkerText = ([page, text]) => `${addressText(page)}\n${text}`;

const linkers = (pages, total, words) => foldedList(pages, {
  inView: LINKERS_IN_VIEW,
  words,
  text: linkerText,
  draw: ([page, text]) => [link(page), ...(text ? [" ", element("q", { dir: directionOf(text) }, text)] : [])],
  summary: (shown) => say("more", { count: total - shown }),
  footnote: total > pages.length && say("not_listed", { count: total - pages.length }),
});

const furtherPages = (pages, words) => foldedList(pages, {
  inView: 0,
  words,
  text: addressText,
  draw: (page) => [link(page)],
  summary: (shown) => say("further", { count: pages.length - shown }),
});

const addressList = (tag) => ({
  draw: (addresses) => [element(tag, {}, ...addresses.map((address) => element("li", {}, link(address))))],
  text: (addresses) => addresses.map(addressText).join("\n"),
});

// For each type of column: the nodes of a cell, and the text that it is filtered and sorted by.
const CELLS = {
  address: { draw: (address) => [link(address)], text: addressText },
  addresses: addressList("ul"),
  hops: addressList("ol"),
  text: { draw: (text) => [element("div", { dir: directionOf(text) }, ...prose(text))], text: String },
  label: { draw: (text) => [text], text: String },
  flag: { draw: (text) => [element("em", {}, text)], text: String },
  number: { draw: (number) => [written(number)], text: () => "" },
  date: { draw: (day) => [writtenDate(day, "medium")], text: (day) => writtenDate(day, "medium") },
  linkers: {
    draw: (pages, row, words) => linkers(pages, row.at(-1), words),
    text: (pages) => pages.map(linkerText).join("\n"),
  },
};
const SORTED_DOWN_FIRST = ["number", "date", "flag"];

// Returns a function that switches the table to its printed form and back.
function setUpListing(listing) {
  const [filter, body, status, size, previous, next, data] = [
    "input", "tbody", "[role=status]", "select", ".previous", ".next", "script",
  ].map((selector) => listing.querySelector(selector));
  const headings = [...listing.querySelectorAll("th")];
  const types = headings.map((heading) => heading.className);
  const rows = JSON.parse(data.textContent);
  const kind = listing.parentElement.id;
  data.remove();
  headings.forEach((heading, column) => (heading.hidden = rows.every((row) => row[column] === null)));

  const textOf = (row, column) => (row[column] ? CELLS[types[column]].text(row[column]) : "");
  const further = (row) => row[types.length] ?? [];
  const rowText = (row) => [...types.map((_, column) => textOf(row, column)), ...further(row).map(addressText)].join("\n");
  const isNew = (index) => Boolean(rows[index][types.indexOf("flag")]);
  const order = rows.map((_, index) => index).sort((a, b) => isNew(b) - isNew(a));
  let words = [];
  let matching = order;
  let searchable;
  let first = 0;

  function cell(row, column) {
    const empty = row[column] === null || row[column] === "";
    const nodes = empty ? [] : CELLS[types[column]].draw(row[column], row, words);
    if (column === 0 && further(row).length) nodes.push(...furtherPages(further(row), words));
    const node = element("td", { className: types[column], hidden: headings[column].hidden }, ...nodes);
    node.dataset.heading = headings[column].textContent;
    return node;
  }

  function draw(indexes) {
    body.replaceChildren(...indexes.map((index) => element("tr", {}, ...types.map((_, column) => cell(rows[index], column)))));
  }

  function show(from) {
    first = Math.max(0, from);
    const page = matching.slice(first, first + Number(size.value));
    draw(page);
    const range = say("range", { first: first + 1, last: first + page.length, count: matching.length });
    const counted = matching.length < rows.length ? say("filtered", { range, count: rows.length }) : range;
    status.textContent = page.length ? counted : say("no_match");
    previous.disabled = first === 0;
    next.disabled = first + page.length >= matching.length;
  }

  function turnTo(from) {
    show(from);
    if (listing.getBoundingClientRect().top < 0) listing.scrollIntoView();
    // The button that was pressed may now be off the screen, or disabled.
    const pressed = document.activeElement;
    if (pressed.disabled || pressed.getBoundingClientRect().bottom > innerHeight) body.querySelector("a")?.focus();
  }

  function applyFilter() {
    words = searchWords(filter.value);
    if (words.length) searchable ??= rows.map((row) => folded(rowText(row)));
    matching = order.filter((index) => words.every((word) => searchable[index].includes(word)));
    show(0);
  }

  function sortBy(column) {
    const numeric = types[column] === "number";
    const current = headings[column].ariaSort;
    const descending = current ? current === "ascending" : SORTED_DOWN_FIRST.includes(types[column]);
    for (const heading of headings) heading.ariaSort = null;
    headings[column].ariaSort = descending ? "descending" : "ascending";
    const keys = rows.map((row) => (numeric || types[column] === "date" ? (row[column] ?? "") : textOf(row, column)));
    const compare = numeric ? (a, b) => a - b : collator.compare;
    order.sort((a, b) => (descending ? -1 : 1) * compare(keys[a], keys[b]));
    applyFilter();
  }

  headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
  filter.addEventListener("input", applyFilter);
  // After Back, a browser would restore the choice only once the rows were drawn. So we restore it, not the browser.
  size.value = history.state?.[kind] ?? size.value;
  size.addEventListener("change", () => {
    history.replaceState({ ...history.state, [kind]: size.value }, "");
    turnTo(0);
  });
  previous.addEventListener("click", () => turnTo(first - Number(size.value)));
  next.addEventListener("click", () => turnTo(first + body.rows.length));
  listing.classList.toggle("short", rows.length <= Number(size.options[0].value));
  show(0);
  listing.hidden = false;

  // The filter is not printed, so it must not apply.
  return (isPrinting) => {
    if (!isPrinting) return show(first);
    draw(order.slice(0, MAX_PRINTED_ROWS));
    status.textContent = rows.length > MAX_PRINTED_ROWS ? say("printed", { shown: MAX_PRINTED_ROWS, count: rows.length }) : "";
  };
}

for (const node of document.querySelectorAll("[data-address]")) node.replaceChildren(addressNode(node.textContent));
for (const node of document.querySelectorAll("[data-prose]")) node.replaceChildren(...prose(node.textContent));
for (const node of document.querySelectorAll("time")) node.textContent = writtenDate(node.dateTime, "long");
const printSwitches = [...document.querySelectorAll(".listing")].map(setUpListing);

function setPrinting(isPrinting) {
  for (const printSwitch of printSwitches) printSwitch(isPrinting);
  for (const details of document.querySelectorAll("details:not(.finding)")) details.open = isPrinting;
}
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
