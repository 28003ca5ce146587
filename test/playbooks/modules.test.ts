import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { openSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { devices } from "../../src/playbooks/facts/devices.ts";
import { labelChanges } from "../../src/playbooks/module/labels.ts";
import modprobe from "../../src/playbooks/modules/modprobe.ts";
import reboot from "../../src/playbooks/modules/reboot.ts";
import { playProject, withStandIns } from "./support.ts";

async function serve(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close());
  return server.address().port;
}

test("unarchive puts a new file in the old one's place, and leaves all as it was if unpacking fails", async () => {
  const project = playProject("\n    - unarchive: { src: '{{ archive }}', dest: out }", {
    "out/app/a": "old",
    "new/app/a": "new",
    "new/app/b": "b",
  });
  const tar = (...words) => execFileSync("tar", ["-C", "new", ...words], { cwd: project.root });
  // The last member lies beneath a file, which only unpacking finds out.
  tar("-cf", "broken.tar", "--transform=s,app/b,app/a/b,", "app/a", "app/b");
  tar("-cf", "whole.tar", "app");
  assert.equal((await project.play("-l a -e archive=broken.tar")).code, 2);
  assert.equal(project.read("out/app/a"), "old");

  const opened = openSync(join(project.root, "out/app/a"));
  assert.equal((await project.play("-l a -e archive=whole.tar")).code, 0);
  assert.deepEqual([readFileSync(opened, "utf8"), project.read("out/app/a")], ["old", "new"]);
  assert.deepEqual(readdirSync(join(project.root, "out"), { recursive: true }).sort(), ["app", "app/a", "app/b"]);
});

test("a zip's include or exclude that unzip would read as an option is refused", async () => {
  const project = playProject("\n    - unarchive: { src: a.zip, dest: ., exclude: [-d/tmp] }", { "a.zip": "PK" });
  assert.match((await project.play("-l a")).stdout, /cannot start with a dash/);
});

test("what a written value shows to be lacking stops the run before any change", async () => {
  const project = playProject(
    `
    - shell: touch ran
    - apt_repository: { repo: "ppa:made/up" }
    - dnf: { name: x, lock_timeout: 5 }
    - package: { name: x, extra_args: y }
    - lineinfile: { path: x, line: y, encoding: utf-16 }
    - template: { src: x, dest: y, output_encoding: koi8-r }
    - { user: { name: x, local: true } }
    - { debug: , with_made_up: x }
    - { user: { name: x, local: false }, module_defaults: { group/made.up.all: { x: 1 } } }`,
    {},
    "  vars_prompt: [{ name: x, default: y, made_up: 1 }]\n",
  );
  const { code, stderr } = await project.play();
  assert.equal(code, 4);
  const lines = [...stderr.matchAll(/site\.yml:(\d+)/g)].map(([, line]) => Number(line));
  assert.deepEqual(lines, [1, 6, 7, 8, 9, 10, 11, 12]);
  assert.equal(project.read("ran"), undefined);
});

test("an include whose arguments are one template is refused", async () => {
  const { code, stderr } = await playProject('\n    - { include_tasks: x.yml, args: "{{ more }}" }').play();
  assert.equal(code, 4);
  assert.match(stderr, /site\.yml:4.*lacks a template as the `args` of include_tasks/);
});

test("uri sends a multipart form as Ansible does", async (t) => {
  let got;
  const port = await serve(t, async (request, response) => {
    const [, boundary] = /boundary="(.*)"/.exec(request.headers["content-type"]);
    got = Buffer.concat(await request.toArray())
      .toString()
      .replaceAll(boundary, "B")
      .split("\r\n");
    response.end();
  });
  const project = playProject(
    `
    - uri:
        url: http://127.0.0.1:${port}/
        method: POST
        use_proxy: false
        body_format: form-multipart
        body: { z: "te\\nxt é", a: { filename: f.txt }, c: { content: ab, filename: d/n.json } }`,
    { "f.txt": "hello\n" },
  );
  assert.equal((await project.play("-l a")).code, 0);
  const field = "Content-Disposition: form-data; name=";
  assert.deepEqual(got, [
    ...["--B", "Content-Transfer-Encoding: base64", "Content-Type: text/plain", `${field}"a"; filename="f.txt"`],
    ...["", "aGVsbG8K", "", "--B", "Content-Type: application/json", `${field}"c"; filename="n.json"`, "", "ab"],
    ...["--B", "Content-Type: text/plain", `${field}"z"`, "", "te", "xt é", "--B--", ""],
  ]);
});

test("an answer is decompressed and decoded as its headers say, and a location is made whole", async (t) => {
  const port = await serve(t, ({ url }, response) => {
    if (url === "/moved") response.writeHead(302, { location: "/there" }).end();
    else
      response
        .writeHead(200, { "content-encoding": "gzip", "content-type": "text/plain; charset=ISO-8859-1" })
        .end(gzipSync(Buffer.from(url === "/page" ? "café" : "plain", "latin1")));
  });
  const site = `http://127.0.0.1:${port}`;
  const project = playProject(`
    - get_url: { url: "${site}/file", dest: plain }
    - get_url: { url: "${site}/file", dest: packed, decompress: false }
    - { uri: { url: "${site}/page", return_content: true }, register: page }
    - { uri: { url: "${site}/moved", follow_redirects: none, status_code: 302 }, register: moved }
    - copy: { dest: seen, content: "{{ page.content }} {{ moved.location }}" }`);
  const { code, text } = await project.play("-l a");
  assert.equal(code, 0, text);
  assert.deepEqual([project.read("plain"), project.read("seen")], ["plain", `café ${site}/there`]);
  assert.equal(gunzipSync(readFileSync(join(project.root, "packed"))).toString(), "plain");
});

test("cron ends a last line that has no line break, and takes a user who is not there yet in check mode", async () => {
  const project = playProject(`\n    - cron: { name: a, job: x, user: root, cron_file: "{{ playbook_dir }}/jobs" }`, {
    jobs: "#Ansible: a\r\n* * * * * root x",
  });
  assert.equal((await project.play("-l a")).code, 0);
  assert.equal(project.read("jobs"), "#Ansible: a\n* * * * * root x\n");
  const unknown = 'echo "crontab:  user \\`app\' unknown" >&2; exit 1';
  const early = withStandIns("\n    - cron: { name: a, job: x, user: app }", ["crontab"], "", unknown);
  assert.match((await early.play("-l a --check")).stdout, /changed=1 .*failed=0/);
  assert.equal((await early.play("-l a")).code, 2);
});

test("a port is drained only of the connections that count", async (t) => {
  const port = await serve(t);
  const client = connect(port, "127.0.0.1");
  t.after(() => client.destroy());
  await once(client, "connect");
  const drained = `port: ${port}, state: drained, timeout: 1`;
  const project = playProject(`
    - wait_for: { ${drained}, exclude_hosts: [127.0.0.1] }
    - wait_for: { ${drained}, active_connection_states: [SYN_SENT] }
    - wait_for: { ${drained}, host: 0.0.0.0 }`);
  assert.match((await project.play("-l a")).stdout, /to drain.*ok=2 .*failed=1/s);
});

test("modprobe keeps a module and its options for the next boot, and comments out what said otherwise", async () => {
  const files = new Map([
    ["/etc/modprobe.d/old.conf", "options made_up a=0\noptions other a=0\n"],
    ["/etc/modules-load.d/old.conf", "other\n"],
    ["/proc/modules", "made_up 1 0\n"],
  ]);
  const host = {
    stat: async () => ({}),
    list: async (folder) =>
      new Map([...files.keys()].filter((path) => path.startsWith(folder)).map((path) => [path.split("/").at(-1)])),
    read: async (path) => files.get(path),
    write: async (path, text) => files.set(path, text),
  };
  const run = (persistent) =>
    modprobe.run({ args: { name: "made_up", state: "present", params: "a=1", persistent }, host });
  const own = () => ["modules-load.d", "modprobe.d"].map((folder) => files.get(`/etc/${folder}/made_up.conf`));
  await run("present");
  assert.deepEqual(own(), ["made_up\n", "options made_up a=1\n"]);
  assert.equal(files.get("/etc/modprobe.d/old.conf"), "#options made_up a=0\noptions other a=0\n");
  await run("absent");
  assert.deepEqual(own(), ["#made_up\n", "#options made_up a=1\n"]);
});

test("only the parts of an SELinux context that differ are changed, and only where there is SELinux", async () => {
  async function changes(wanted, hasSelinux = true) {
    const script = async () => ({ rc: 0, stdout: "system_u:object_r:etc_t:s0:c1\n" });
    const scripts = await labelChanges({ link: { identity: async () => ({ hasSelinux }) }, script }, "/f", wanted);
    return scripts.map(({ code }) => code.replaceAll("'", ""));
  }
  assert.deepEqual(await changes({ setype: "bin_t" }), ["chcon -h system_u:object_r:bin_t:s0:c1 -- /f"]);
  assert.deepEqual(await changes({ setype: "etc_t", selevel: "s0:c1" }), []);
  assert.deepEqual(await changes({ setype: "bin_t" }, false), []);
  await assert.rejects(changes({ seuser: "_default" }), /lacks the SELinux context _default/);
});

test("reboot refuses this machine, and a message that shutdown would read as an option", async () => {
  const run = (isLocal, msg) => reboot.run({ args: { msg }, host: { link: { isLocal } } });
  await assert.rejects(run(true, "soon"), /would reboot the control node/);
  await assert.rejects(run(false, "-h"), /msg cannot start with a dash/);
});

test("a disk's facts have its size, its partitions and their links", () => {
  const answers = {
    blocks: "sda/size 536870912\nsda/queue/scheduler none [bfq]\nsda/sda1/start 2048\nsda/sda1/size 2048",
    holders: "/sys/block/*/holders/*\n/sys/block/sda/sda1/holders/dm-0",
    disks: "/dev/disk/by-uuid/1-2 -> ../../sda1",
  };
  const { sda } = devices.facts((name) => answers[name]).devices;
  assert.deepEqual([sda.size, sda.scheduler_mode], ["256.00 GB", "bfq"]);
  assert.deepEqual(sda.partitions, {
    sda1: {
      ...{ sectors: 2048, sectorsize: 512, size: "1.00 MB", start: "2048", uuid: "1-2" },
      links: { ids: [], labels: [], uuids: ["1-2"], masters: ["dm-0"] },
    },
  });
});
