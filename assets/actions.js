// Sends buttons and forms to the server's actions, one at a time, and does what the outcome says.
(() => {
  let sender = null;
  let ticks = null;
  const waiting = [];

  async function formFields(form, submitter) {
    const fields = { ...Object.fromEntries(new FormData(form)), ...JSON.parse(submitter?.dataset.fields ?? "{}") };
    for (const list of form.querySelectorAll("[data-many]")) {
      fields[list.dataset.many] = [...list.querySelectorAll(":checked")].map((box) => box.closest("[data-value]").dataset.value);
    }
    return { ...fields, ...(await exprism.uploadsOf(form)) };
  }

  async function act(element, submitter) {
    const { action, confirm } = element.dataset;
    if (sender?.isConnected || (confirm && !window.confirm(confirm))) return;
    sender = element;
    element.setAttribute("aria-busy", "true");
    const fields = JSON.parse(element.dataset.fields);
    if (element.localName === "form") Object.assign(fields, await formFields(element, submitter));
    if (fields.shown_genes) fields.shown_genes = exprism.shownGenes(element.closest("figure"));
    ticks = typeof fields.ticked === "string" ? dash_ag_grid.getApi(fields.ticked) : null;
    if (ticks) fields.ticked = ticks.getSelectedRows().map(({ row }) => row);
    exprism.request(action, fields);
  }

  // Cells can be edited faster than they are saved, and each edit waits its turn.
  exprism.request = (name, fields) => {
    if (waiting.push({ name, fields, address: exprism.address() }) === 1) exprism.send("action-request", waiting[0]);
  };

  exprism.actionDone = ({ error, message, address, params, leave }) => {
    const [, ...later] = waiting;
    if (!error) ticks?.deselectAll();
    if (!error) sender?.closest(".menu")?.removeAttribute("open");
    exprism.forgetAction();
    if (later.length) {
      waiting.push(...later);
      exprism.send("action-request", waiting[0]);
    }
    if (leave) return location.assign(address);
    exprism.toast(error ?? message, error ? "bad" : "good");
    if (error) return;
    exprism.visit(address || exprism.addressWith(params), { redraw: true });
  };

  exprism.forgetAction = () => {
    sender?.removeAttribute("aria-busy");
    sender = ticks = null;
    waiting.length = 0;
  };

  exprism.on("click", "button[data-action]", (button) => act(button));
  exprism.on("submit", "form[data-action]", (form, event) => {
    event.preventDefault();
    act(form, event.submitter);
  });
  exprism.on("change", "form.at-once", (form) => form.requestSubmit());
})();
