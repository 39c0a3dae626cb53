// The page's own thread: it holds the reader's files, and shows what the worker answers. It decides nothing.
"use strict";

const part = (id) => document.getElementById(id);
const TITLE = document.title;
const PATIENCE = 2000;
let files = [];
let reports = [];
let verdicts = [];
let worker = null;
let turn = 0; // An answer to any earlier turn is of other files, and is never shown.
let running = null; // The turn that the worker is checking.

function startWorker() {
  worker?.terminate();
  running = null;
  worker = new Worker(URL.createObjectURL(new Blob([part("worker").textContent], { type: "text/javascript" })));
  worker.onerror = (event) => fail(event.message || "the browser did not let the checker start");
  worker.onmessage = ({ data }) => {
    running = data.progress ? data.turn : null;
    if (data.turn !== turn) giveUpSoon();
    else if (data.progress) progress(data.progress, data.signatures);
    else if (data.error) fail(data.error);
    else answer(data.shown);
  };
  const parts = [...document.querySelectorAll("script[data-part]")];
  worker.postMessage({ parts: Object.fromEntries(parts.map((each) => [each.dataset.part, each.textContent])) });
}

// Only ending the worker stops a check, and a new one takes seconds to start. So a short check is left to finish.
function giveUpSoon() {
  const stale = running;
  setTimeout(() => {
    if (stale === null || running !== stale) return;
    startWorker();
    if (files.length) worker.postMessage({ turn, files });
  }, PATIENCE);
}

function say(text, style = "") {
  part("status").className = style;
  if (part("status").textContent !== text) part("status").textContent = text;
}

function progress(text, signatures) {
  say(text);
  part("work").hidden = false;
  part("count").textContent = signatures ? `${signatures.toLocaleString("en")} signatures so far` : "";
}

function fail(cause) {
  clear();
  worker.terminate();
  worker = running = null;
  say(`The check did not finish, which says nothing about any certificate. The cause: ${cause}`, "caution");
}

function clear() {
  reports = verdicts = [];
  part("outcomes").replaceChildren();
  part("report").replaceChildren();
  part("work").hidden = true;
  document.documentElement.className = "";
  document.title = TITLE;
  say("");
}

function answer(shown) {
  clear();
  ({ reports, verdicts } = shown);
  part("outcomes").innerHTML = shown.html; // Every party's text in it is escaped, and the policy runs no added script.
  if (reports.length === 1 && reports[0]) read(0);
  say([...part("outcomes").querySelectorAll(".word")].map((each) => each.textContent).join(" "), "quiet");
  if (reports.length && !part("outcomes").querySelector(".waiting")) part("outcomes").focus({ preventScroll: true });
}

function read(index) {
  const report = new DOMParser().parseFromString(reports[index].replace(/<style>[^]*?<\/style>/, ""), "text/html");
  const label = Object.assign(document.createElement("p"), { id: "shown", hidden: reports.length === 1 });
  label.textContent = `The report of certificate ${index + 1}`;
  document.documentElement.className = report.documentElement.className; // It chooses the banner of each printed sheet.
  document.title = report.title;
  part("report").replaceChildren(label, ...report.body.children);
}

function save(text, download, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download }).click();
}

function row(file) {
  const [item, name, remove] = ["li", "bdi", "button"].map((tag) => document.createElement(tag));
  name.textContent = file.name;
  Object.assign(remove, { type: "button", textContent: "\u00d7", ariaLabel: `Remove ${file.name}` });
  remove.onclick = () => change(files.filter((other) => other !== file));
  item.append(name, remove);
  return item;
}

function change(chosen) {
  if (worker) giveUpSoon();
  else startWorker();
  clear();
  files = chosen;
  turn += 1;
  document.body.classList.toggle("given", files.length > 0);
  part("files").replaceChildren(...files.map(row));
  part("reset").hidden = !files.length;
  part("choose").textContent = files.length ? "Add files" : "Choose files";
  part("choose").focus();
  if (!files.length) return;
  progress("Starting the checker.");
  worker.postMessage({ turn, files });
}

function add(more) {
  const same = (one, other) => ["name", "size", "lastModified"].every((key) => one[key] === other[key]);
  if (more.length) change([...files.filter((old) => !more.some((file) => same(file, old))), ...more]);
}

function listen() {
  part("choose").onclick = () => part("picker").click();
  part("reset").onclick = () => change([]);
  part("picker").onchange = ({ target }) => {
    add([...target.files]);
    target.value = "";
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") add([...event.dataTransfer.files]);
    });
  }
  part("outcomes").onclick = ({ target: { dataset } }) => {
    if (!dataset.act) return;
    const index = Number(dataset.report);
    if (dataset.act === "save") return save(reports[index], "report.html", "text/html");
    if (dataset.act === "list") return save(JSON.stringify(verdicts[index], null, 1), "verdict.json", "text/plain");
    read(index);
    if (dataset.act === "print") print();
    else part("report").focus();
  };
}

if (typeof WebAssembly === "object" && typeof DecompressionStream === "function") {
  listen();
  startWorker(); // It gets ready while the reader looks for the files.
} else {
  part("drop").hidden = true;
  say(
    "This browser cannot run the checker: it is too old, or WebAssembly is switched off, as it is in some offices' " +
      "strict security modes. Nothing was checked. Open this file in another browser, or use the command audita-check.",
    "caution",
  );
}
