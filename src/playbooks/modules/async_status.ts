import { sh, TIMED_OUT } from "../../hosts/script.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { commandResult, type JobNote, jobsFolder } from "../module/processes.ts";

export default defineModule({
  args: p.object({ jid: p.text, mode: p.fallback(p.choice(["status", "cleanup"]), "status") }),
  async run({ args: { jid, mode }, host, task }) {
    const own = task.jobResult(jid);
    if (own) return mode === "status" ? { changed: false, ...own } : { ansible_job_id: jid, erased: jid };
    const folder = `${await jobsFolder({ host, task })}/${jid}`;
    const job = { ansible_job_id: jid, results_file: folder, started: true };
    const start = /^j\d+$/.test(jid) ? await host.read(`${folder}/start`) : undefined;
    if (start === undefined) fail("could not find job", { ...job, finished: true });
    if (mode === "cleanup") {
      await host.script(sh`rm -rf -- ${folder}`);
      return { ansible_job_id: jid, erased: folder };
    }
    const end = await host.read(`${folder}/end`);
    if (end === undefined) return { ...job, finished: false, stdout: "", stderr: "" };
    const [rc = 0, ended = 0] = end.split(" ").map(Number);
    const { cmd, seconds = 0 }: JobNote = JSON.parse((await host.read(`${folder}/about`)) ?? "{}");
    if (rc === TIMED_OUT && ended - Number(start) >= seconds * 1000)
      fail("async task did not complete within the requested time", { ...job, finished: true });
    const streams = {
      stdout: (await host.read(`${folder}/stdout`)) ?? "",
      stderr: (await host.read(`${folder}/stderr`)) ?? "",
    };
    return { ...job, finished: true, cmd, ...commandResult({ rc, ...streams }, Number(start), ended) };
  },
});
