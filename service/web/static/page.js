// Sends uploads, and shows their progress. The server writes all the HTML.

const [form, chooser, pasted, sheet, working, status, errors, results, batches] = [
  "upload", "files", "pasted", "sheet", "working", "status", "errors", "results", "batches",
].map((id) => document.getElementById(id));
const progress = working.querySelector("progress");
const ONE_SAMPLE = ["sample_id", "accession", "order_id", "specimen_id"];

// What is added while an upload runs waits its turn.
let queue = Promise.resolve();
let nWaiting = 0;

function enqueue(job) {
  if (nWaiting++ === 0) errors.replaceChildren();
  working.hidden = false;
  queue = queue.then(job).catch((error) => showError(error.message)).finally(() => {
    working.hidden = --nWaiting === 0;
  });
}

function showError(text) {
  errors.append(Object.assign(document.createElement("p"), { className: "error", textContent: text }));
}

function post(body, what) {
  const request = new XMLHttpRequest(); // fetch() can't report an upload's progress.
  status.textContent = `Sending ${what}…`;
  progress.value = 0;
  request.upload.onprogress = (event) => (progress.value = event.loaded / (event.total || 1));
  request.upload.onload = () => {
    status.textContent = `Classifying ${what}…`;
    progress.removeAttribute("value");
  };
  request.open("POST", form.action);
  request.send(body);
  return new Promise((resolve) => (request.onloadend = () => resolve(request)));
}

function refusal(request, what) {
  if (request.getResponseHeader("content-type") === "application/problem+json") {
    return JSON.parse(request.responseText).detail;
  }
  const cause = request.status ? `status ${request.status}` : "the connection was lost";
  return `No answer came for ${what}: ${cause}. Look in the log before you send it again.`;
}

// Each group of files is one request, so that a bad file does not fail the others.
async function classify(groups, options) {
  let last = null;
  let nRefused = 0;
  for (const [index, group] of groups.entries()) {
    const body = new FormData();
    for (const [name, value] of [...options, ...group.map((file) => ["file", file])]) {
      body.append(name, value);
    }
    const name = group.map((file) => file.name ?? "the sequence").join(", ");
    const what = groups.length > 1 ? `${name} (${index + 1} of ${groups.length})` : name;
    const request = await post(body, what);
    if (request.status === 200) {
      const page = new DOMParser().parseFromString(request.responseText, "text/html");
      const batch = page.querySelector(".batch");
      if (last) last.after(batch);
      else batches.prepend(batch);
      last = batch;
      results.hidden = false;
    } else {
      nRefused++;
      const detail = refusal(request, name);
      showError(groups.length > 1 && !detail.includes(name) ? `${name}: ${detail}` : detail);
    }
  }
  status.textContent = groups.length > 1 ? `${groups.length - nRefused} of ${groups.length} files were answered.` : "";
  if (!nRefused) document.getElementById("results-title").focus();
  return last !== null;
}

function submit(inputs) {
  const options = [...new FormData(form)].filter(([name, value]) => name !== "file" && value);
  // An id is for one sample. With several files in one request, the API refuses it and says why.
  const isOneRequest = options.some(([name]) => ONE_SAMPLE.includes(name));
  const text = inputs.find((input) => typeof input === "string") ?? "";
  const draft = text ? "" : pasted.value;
  const sheets = [...sheet.files].map((file) => ["sheet", file]);
  // Emptied at once, or the next file would be sent under this one's order.
  form.reset();
  pasted.value = draft;
  enqueue(async () => {
    const groups = isOneRequest ? [inputs] : inputs.map((input) => [input]);
    if (!(await classify(groups, [...options, ...sheets])) && nWaiting === 1) restore(options, sheets, text);
  });
}

// After a refusal the user can correct what was sent, unless they have begun another sample.
function restore(options, sheets, text) {
  if ([...new FormData(form)].some(([name, value]) => name !== "file" && value)) return;
  for (const [name, value] of options) {
    const field = form.elements[name];
    if (field.type === "checkbox") field.checked = true;
    else field.value = value;
  }
  const transfer = new DataTransfer();
  for (const [, file] of sheets) transfer.items.add(file);
  if (sheets.length) sheet.files = transfer.files;
  if (options.length || sheets.length) form.querySelector("details").open = true;
  pasted.value ||= text;
}

chooser.addEventListener("change", () => chooser.files.length && submit([...chooser.files]));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (pasted.value.trim()) submit([pasted.value]);
  else status.textContent = "Choose a file, or paste a sequence.";
});

for (const button of document.querySelectorAll("[data-example]")) {
  // Never with the form's order: that is a real sample's.
  button.addEventListener("click", () => enqueue(async () => {
    const example = await fetch(`examples/${button.dataset.example}`);
    await classify([[new File([await example.blob()], button.dataset.example)]], []);
  }));
}

// Anywhere on the page: a file that missed the box would make the browser open it.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const isUpload = event.dataTransfer.types.includes("Files") && event.target !== sheet;
    document.body.classList.toggle("dragging", isUpload && type === "dragover");
    if (!isUpload) return;
    event.preventDefault();
    if (type === "drop") submit([...event.dataTransfer.files]);
  });
}
