// Runs in every page before its own scripts, and gives tab.py a way to look at it.
(() => {
  const SHORT_TIMER_MS = 2000;
  const SAME_TIMER_LIMIT = 2; // One that is set more often is a clock.
  const BLANK_TEXT_LENGTH = 20; // Room for "Loading…".
  const HEAD_TAGS = new Set(["base", "link", "meta", "script", "style", "template", "title"]);

  if (window !== top || !location.protocol.startsWith("http")) return;

  // These belong to the tab, and outlast the clearing of the site's storage.
  sessionStorage.clear();
  window.name = "";
  history.back = history.go = () => {};

  // Their requests would pass by the rules that the page's own must obey.
  delete window.SharedWorker;
  window.WebSocket = class extends EventTarget {
    static CONNECTING = 0;
    static OPEN = 1;
    static CLOSING = 2;
    static CLOSED = 3;
    readyState = 0;
    send() {}
    close() {}
  };
  const scripts = document.getElementsByTagName("script");
  new MutationObserver(() => {
    for (const script of [...scripts]) if (script.type === "speculationrules") script.remove();
  }).observe(document, { childList: true, subtree: true });

  // Downloads, reloads, posted forms and other schemes lead to no page, so this one is read as it stands.
  window.navigation?.addEventListener("navigate", (event) => {
    const leadsToPage = event.downloadRequest === null && !event.formData && /^https?:/.test(event.destination.url);
    const reloads = !event.destination.sameDocument && event.destination.url === location.href;
    if (!leadsToPage || reloads) event.preventDefault();
  });

  const timers = new Set();
  const timesSet = new Map();
  const { setTimeout: setTimer, clearTimeout: clearTimer } = window;
  window.setTimeout = (callback, delay, ...rest) => {
    const id = setTimer(callback, delay, ...rest);
    if (delay > 0 && delay <= SHORT_TIMER_MS) {
      const kind = `${delay} ${callback}`;
      timesSet.set(kind, (timesSet.get(kind) ?? 0) + 1);
      if (timesSet.get(kind) <= SAME_TIMER_LIMIT) {
        timers.add(id);
        setTimer(() => timers.delete(id), delay);
      }
    }
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clearTimer(id);
  };

  let isParsed = false;
  addEventListener("DOMContentLoaded", () => (isParsed = true), true);

  // Copies go into a document without scripts, so that the page does not notice.
  const inert = document.implementation.createHTMLDocument();

  function withShadows(node) {
    const copy = inert.importNode(node, true);
    if (node.nodeType !== Node.ELEMENT_NODE) return copy;
    const originals = [node, ...node.querySelectorAll("*")];
    const copies = [copy, ...copy.querySelectorAll("*")];
    originals.forEach((original, index) => {
      if (original.shadowRoot) copies[index].prepend(...[...original.shadowRoot.childNodes].map(withShadows));
    });
    return copy;
  }

  function snapshot() {
    const root = withShadows(document.documentElement ?? inert.createElement("html"));
    // The copy would be written with their markup as text.
    root.querySelectorAll("noscript").forEach((element) => element.remove());
    // A parser ends the head at a stray element, and would miss a canonical that comes after it.
    root.querySelectorAll(":scope > head > *").forEach((element) => {
      if (!HEAD_TAGS.has(element.localName)) root.append(element);
    });
    return root;
  }

  function glance() {
    const root = snapshot();
    root.querySelectorAll("script:not([type*=json]), style").forEach((element) => element.remove());
    const html = root.outerHTML.replace(/\d+/g, "");
    let shape = 0;
    for (let index = 0; index < html.length; index++) shape = (shape * 31 + html.charCodeAt(index)) | 0;
    root.querySelectorAll("head, script").forEach((element) => element.remove());
    const hasLinks = root.querySelector("a[href], area[href], iframe[src], frame[src]") !== null;
    return {
      url: location.href,
      shape,
      parsing: !isParsed && document.readyState !== "complete",
      busy: timers.size > 0,
      blank: !hasLinks && root.textContent.replace(/\s+/g, "").length < BLANK_TEXT_LENGTH,
    };
  }

  const html = (maxLength) => `<!doctype html>${snapshot().outerHTML}`.slice(0, maxLength);
  Object.defineProperty(window, "__sitemapper", { value: Object.freeze({ glance, html }) });
})();
