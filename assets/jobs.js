// Follows the unfinished jobs on the page through the background callback, and outlasts a server restart.
(() => {
  const SILENCE_MS = 5000;
  const LIVE_MS = 2000;
  const bars = () => [...document.querySelectorAll("[data-job]")];
  let following = "";
  let heard = 0;
  let patience = SILENCE_MS;
  let redrawn = 0;
  let offline = false;

  exprism.followJobs = () => {
    const keys = [...new Set(bars().map((bar) => bar.dataset.job))].sort();
    if (keys.join() === following) return;
    following = keys.join();
    heard = Date.now();
    if (keys.length) exprism.send("follow-request", { keys });
  };

  exprism.jobsAdvanced = (progress) => {
    heard = Date.now();
    patience = SILENCE_MS;
    if (heard - redrawn > LIVE_MS) {
      redrawn = heard;
      exprism.redrawLive();
    }
    for (const bar of bars()) {
      const [done, step] = progress?.jobs[bar.dataset.job] ?? [];
      if (step === undefined) continue;
      bar.querySelector("progress").value = done;
      bar.querySelector("small").dataset.step = step;
    }
  };

  exprism.jobEnded = () => {
    if (bars().length) exprism.redraw();
  };

  async function watch() {
    const silent = following && Date.now() - heard > patience;
    if (!silent && !offline && !document.querySelector("[aria-busy]")) return;
    const { ok: answers } = await fetch("signed-in", { cache: "no-store" }).catch(() => ({}));
    if (!answers) exprism.toast("The server is not answering. This page goes on when it is back.", "bad");
    else if (offline) {
      exprism.toast("");
      exprism.forgetAction();
      exprism.redraw();
    }
    if (answers && silent) {
      patience *= 2; // On Windows a follower can need longer than this to start, and the next one ends it.
      following = "";
      exprism.followJobs();
    }
    offline = !answers;
  }
  setInterval(watch, 2500);
})();
