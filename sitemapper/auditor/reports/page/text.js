"use strict";
// Words, numbers and addresses, in either direction. A site's words enter the page only as text nodes, never as markup.

const { locale, origin: siteOrigin, readableOrigin } = document.documentElement.dataset;
const messages = JSON.parse(document.getElementById("messages").textContent);
const numbers = new Intl.NumberFormat(locale);

const written = (value) => (typeof value === "number" ? numbers.format(value) : value);
const say = (key, values = {}) => messages[key].replace(/\{(\w+)\}/g, (_, name) => written(values[name]));
const dateFormats = {};
const writtenDate = (day, dateStyle) =>
  (dateFormats[dateStyle] ??= new Intl.DateTimeFormat(locale, { dateStyle, timeZone: "UTC" })).format(new Date(day));

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const RTL_LETTER = String.raw`(?=\p{L})[\p{scx=Arabic}\p{scx=Hebrew}]`;
const RTL_WORD = String.raw`(?:${RTL_LETTER}[\p{M}\u200c]*)+`;
const GAP = String.raw`(?:[-_+،]|%20)+`;
const RTL_PHRASE = new RegExp(String.raw`(${RTL_WORD}(?:${GAP}(?:\p{Nd}+${GAP})?${RTL_WORD})*)`, "u");
const HAS_RTL_LETTER = new RegExp(RTL_LETTER, "u");

// An address runs left to right, and only each phrase in it runs right to left. Left to the browser, neighbouring
// Persian segments swap places, and a date or an escape beside them is turned round.
function addressNode(address) {
  const parts = address.split(RTL_PHRASE).map((part, index) =>
    index % 2 ? element("bdi", {}, part.replaceAll("%20", " ")) : part);
  return element("bdo", { dir: "ltr" }, ...parts);
}

function prose(text) {
  return text.split(/((?:https?:\/|(?<!\S))\/\S+)/).map((part, index) => (index % 2 ? addressNode(part) : part));
}

// A browser goes by the first letter, but a Persian title often starts with a Latin name: "iPhone 15 را بشناسید".
function directionOf(text) {
  const words = text.match(/\p{L}[\p{L}\p{M}\u200c]*/gu) ?? [];
  const rtlWords = words.filter((word) => HAS_RTL_LETTER.test(word)).length;
  const startsRtl = HAS_RTL_LETTER.test(words[0] ?? "");
  return startsRtl || (rtlWords && (rtlWords * 4 >= words.length || document.dir === "rtl")) ? "rtl" : "ltr";
}

// Persian is typed with Arabic or Persian letters and digits, with or without vowel signs, and with a space, a
// half-space or nothing between the parts of a word. Decomposing also turns آ into ا and a sign.
const LOOK_ALIKES = { "ي": "ی", "ى": "ی", "ك": "ک", "ة": "ه", "ە": "ه" };
const folded = (text) =>
  text.normalize("NFKD").toLowerCase()
    .replace(/[\p{M}\p{Cf}ـ ]|%20/gu, "")
    .replace(/[يىكةە٠-٩۰-۹]/g, (letter) => LOOK_ALIKES[letter] ?? letter.charCodeAt(0) % 16);

// An address may be pasted whole and escaped, or typed without its scheme, while rows hold decoded paths.
function searchWords(query) {
  const bare = (address) => address.replace(/^(https?:\/\/)?(www\.)?/i, "");
  const decoded = query.replace(/(%[89a-f][0-9a-f])+/gi, (escapes) =>
    new TextDecoder().decode(Uint8Array.from(escapes.slice(1).split("%"), (hex) => parseInt(hex, 16))));
  return decoded.toLowerCase().split(/[\s\u200c]+/).map((word) => {
    const host = [siteOrigin, readableOrigin].map(bare).find((name) => `${bare(word)}/`.startsWith(`${name}/`));
    return folded(host ? bare(word).slice(host.length) : word);
  }).filter(Boolean);
}
