// Drop zones: each file streams to the upload route, with a progress bar.
(() => {
  const uploads = new WeakMap();
  const paths = new WeakMap();
  // Salmon calls every sample's file quant.sf, so a file from a folder is named with it.
  const nameOf = (file) => paths.get(file) ?? file.name;

  async function filesIn(entry) {
    if (entry.name.startsWith(".")) return [];
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
      paths.set(file, entry.fullPath.slice(1));
      return [file];
    }
    const [reader, files] = [entry.createReader(), []];
    for (;;) {
      const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (!entries.length) break;
      for (const inner of entries) files.push(...(await filesIn(inner)));
    }
    // Tools leave empty logs, which the server would refuse. An empty table must still be refused.
    const wanted = files.filter((file) => file.size || !/\.(log|out|err|json)$/i.test(file.name));
    return wanted.sort((a, b) => nameOf(a).localeCompare(nameOf(b), "en", { numeric: true }));
  }

  async function dropped({ items, files }) {
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!entries.some((entry) => entry.isDirectory)) return [...files];
    return (await Promise.all(entries.map(filesIn))).flat();
  }

  function put(file, onProgress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("PUT", "uploads");
      request.responseType = "json";
      const headers = { ...exprism.csrfHeader(), "X-File-Name": encodeURIComponent(nameOf(file)) };
      if (exprism.user) headers["X-Exprism-Page-User"] = exprism.user;
      for (const header of Object.entries(headers)) request.setRequestHeader(...header);
      request.upload.onprogress = ({ loaded }) => onProgress(loaded);
      request.onloadend = () => {
        if (!request.response) exprism.checkSession();
        exprism.checkUser(request.getResponseHeader("X-Exprism-Signed-In"));
        if (request.response?.id) resolve(request.response.id);
        else reject(new Error(request.response?.error ?? `${file.name} could not be uploaded. Try again.`));
      };
      request.send(file);
    });
  }

  async function upload(zone, files) {
    const { many, limit, tooLarge } = JSON.parse(zone.dataset.upload);
    const [status, bar] = [zone.querySelector(".status"), zone.querySelector("progress")];
    const total = files.reduce((sum, file) => sum + file.size, 0) || 1;
    const ids = [];
    let sent = 0;
    try {
      if (files.length > 1 && !many) throw new Error("Drop one file here, not several.");
      if (files.some((file) => file.size > limit)) throw new Error(tooLarge);
      zone.dataset.phase = "sending";
      for (const file of files) {
        status.textContent = `Uploading ${file.name}`;
        ids.push(await put(file, (loaded) => (bar.value = (sent + loaded) / total)));
        sent += file.size;
      }
    } catch (error) {
      zone.dataset.phase = "failed";
      status.textContent = error.message;
      return [];
    }
    zone.dataset.phase = "done";
    status.textContent = files.length > 1 ? `${files.length} files uploaded` : `${files[0].name} uploaded`;
    return ids;
  }

  async function take(zone, files) {
    if (!files.length) return;
    uploads.set(zone, upload(zone, [...files]));
    if ((await uploads.get(zone)).length && JSON.parse(zone.dataset.upload).atOnce) zone.form?.requestSubmit();
  }

  // The ids of a form's files by zone, once all have arrived.
  exprism.uploadsOf = async (form) => {
    const fields = {};
    for (const zone of form.querySelectorAll("[data-upload]")) {
      fields[JSON.parse(zone.dataset.upload).name] = (await uploads.get(zone)) ?? [];
    }
    return fields;
  };

  exprism.on("click", "[data-upload]", (zone) => {
    const chooser = Object.assign(document.createElement("input"), { type: "file" });
    chooser.multiple = JSON.parse(zone.dataset.upload).many;
    chooser.addEventListener("change", () => take(zone, chooser.files));
    chooser.click();
  });
  exprism.on("dragover", "[data-upload]", (zone) => zone.classList.add("over"));
  exprism.on("dragleave", "[data-upload]", (zone) => zone.classList.remove("over"));
  exprism.on("drop", "[data-upload]", async (zone, event) => {
    zone.classList.remove("over");
    take(zone, await dropped(event.dataTransfer));
  });
  // A file dropped beside a zone would otherwise replace the page.
  for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
})();
