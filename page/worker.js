// The checker's thread: it unpacks Python from the page, and runs bridge.py on the reader's files.

const MOST_BYTES = 2 ** 29 + 1; // One more than the checker reads, so that it can say so.
const BLOCK = 512;
let ready, turn, signatures, lastTold;

const imported = (source) => import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));

function decoded(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
}

// The files of an npm package, which the page holds exactly as the registry serves it.
async function unpacked(base64) {
  const stream = new Blob([decoded(base64)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const tar = new Uint8Array(await new Response(stream).arrayBuffer());
  const text = (start, length) => new TextDecoder().decode(tar.subarray(start, start + length)).split("\0")[0];
  const found = {};
  for (let at = 0; tar[at]; ) {
    const size = parseInt(text(at + 124, 12), 8);
    found[text(at, 100).replace("package/", "")] = tar.subarray(at + BLOCK, at + BLOCK + size);
    at += BLOCK + Math.ceil(size / BLOCK) * BLOCK;
  }
  return found;
}

async function start({ pyodide: runtime, ed25519, ...archives }) {
  const parts = await unpacked(runtime);
  // Pyodide asks for its parts by URL. It is answered from memory, and nothing else is answered at all.
  self.fetch = async (url) => {
    const name = String(url).split("/").pop();
    return new Response(parts[name], { headers: { "Content-Type": "application/wasm" } });
  };
  // It also refuses a worker that can import classic scripts, and a page in a file can start no other sort.
  self.importScripts = () => {
    throw new TypeError("this worker imports only modules");
  };
  const { loadPyodide } = await imported(parts["pyodide.mjs"]);
  const python = await loadPyodide({
    indexURL: "file:///pyodide/",
    createPyodideModule: (await imported(parts["pyodide.asm.mjs"])).default,
    lockFileContents: { ...JSON.parse(new TextDecoder().decode(parts["pyodide-lock.json"])), packages: {} },
  });
  // Python would compile each module twice if it imported from the zip files themselves.
  for (const base64 of Object.values(archives)) python.unpackArchive(decoded(base64), "zip");
  const commitment = commitments((await imported((await unpacked(ed25519))["index.js"])).Point);
  python.registerJsModule("curve", { commitment: (...given) => (countSignature(), commitment(...given)) });
  return python.pyimport("bridge");
}

function countSignature() {
  signatures += 1;
  if (Date.now() - lastTold < 200) return;
  lastTold = Date.now();
  postMessage({ turn, progress: "Checking the signatures, the duties and the proofs.", signatures });
}

async function contents(file) {
  try {
    return new Uint8Array(await file.slice(0, MOST_BYTES).arrayBuffer());
  } catch {
    throw new Error(`"${file.name}" cannot be read. It may be a folder, or have changed since you chose it: remove it.`);
  }
}

onmessage = async ({ data }) => {
  if (data.parts) return (ready = start(data.parts)).catch(() => {}); // The first check reports a failure.
  try {
    const bridge = await ready;
    const files = await Promise.all(data.files.map(async (file) => [file.name, await contents(file)]));
    [turn, signatures, lastTold] = [data.turn, 0, 0];
    postMessage({ turn, progress: "Reading the files." });
    postMessage({ turn, shown: JSON.parse(bridge.answer(files)) });
  } catch (error) {
    postMessage({ turn: data.turn, error: String(error?.message ?? error).trim().split("\n").pop() });
  }
};
