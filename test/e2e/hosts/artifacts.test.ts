import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { publishDeb, publishRpm } from "../../../scripts/rig/host-packages.ts";
import { encryptVault } from "../../../src/ansible/vault/cipher.ts";
import { sha256 } from "../../../src/core/hash.ts";
import { needsHost } from "../../support/hosts.ts";
import { tempProject } from "../../support/project.ts";
import { exists, pidOf, pidsOf, startHosts, stopHosts, versionsOn } from "../../support/services.ts";
import { FromSpec, pack, program } from "../../support/spec-project.ts";
import { requires } from "../../support/tools.ts";

describe("artifacts and binary files", {
  ...needsHost,
  ...requires("zip", "python3", "dpkg-scanpackages", "rpmbuild", "createrepo_c"),
}, () => {
  let [hosts, host] = [];
  before(async () => ([host] = hosts = await startHosts(2)));
  after(() => stopHosts(hosts));

  const sumOf = (service, file) => sha256(readFileSync(join(service.root, file)));
  const releasesOf = async (name) => (await host.run(`ls /opt/${name}/releases`)).trim().split("\n");
  const download = async (path, from = host) => (await from.tryRun(`cat ${path}`)).stdoutBytes;

  function tarball(service, version, files = {}) {
    const src = `dist/${version}.tar.gz`;
    pack(join(service.root, src), { [service.name]: program(version), ...files });
    return { artifact: { src, version, strip: 1, keep: 2 } };
  }

  test("a tarball is upgraded, a bad one is taken back, and a rollback needs no source", async () => {
    const api = new FromSpec("api", hosts);
    const [one, two, three] = ["1", "2", "3"].map((version) => tarball(api, version));
    await api.ship(one);
    assert.equal(await host.run("readlink /opt/api/current"), `/opt/api/releases/${sumOf(api, one.artifact.src)}\n`);
    assert.equal(await api.diff(one), undefined);

    assert.deepEqual((await api.diff(two)).summary, ["artifact 1 → 2", "restarts web1, web2"]);
    await api.ship(two);
    assert.equal(api.steps, "artifact artifact files restart probe files restart probe");
    assert.equal((await api.status()).version, "2");

    const bad = tarball(api, "bad", { api: "#!/bin/sh\necho cannot open the database; exit 3\n" });
    await assert.rejects(api.ship(bad), /log: cannot open the database.*back on the last good revision: web1/s);
    assert.deepEqual(await versionsOn(hosts, "api"), ["2", "2"]);

    await api.ship(three);
    assert.deepEqual(await releasesOf("api"), [two, three].map(({ artifact }) => sumOf(api, artifact.src)).sort());
    rmSync(join(api.root, "dist"), { recursive: true });
    await assert.rejects(api.rollback(1), /no longer has the artifact 1 whole/);
    await api.rollback();
    assert.doesNotMatch(api.steps, /artifact/);
    assert.deepEqual(await versionsOn(hosts, "api"), ["2", "2"]);

    await host.run("echo mine >/opt/api/notes");
    await api.down();
    assert.deepEqual([await host.run("ls -A /opt/api"), await exists(hosts[1], "/opt/api")], ["notes\n", false]);
  });

  test("a moved link and an edited release are drift, and a new label or strip is handled", async () => {
    const app = new FromSpec("app", [host]);
    const { artifact } = tarball(app, "1");
    await assert.rejects(app.ship({ artifact: { ...artifact, strip: 0 } }), /has no app, which.*it has top\/app/s);
    await app.ship({ artifact });
    for (const [harm, word] of [
      ["ln -sfn /tmp /opt/app/current", "not linked"],
      ["sed -i s/V=1/V=9/ /opt/app/current/app; systemctl restart app", "edited"],
      ["rm -r /opt/app", "missing"],
    ]) {
      await host.run(harm);
      assert.match((await app.diff({ artifact })).entries[0].before, new RegExp(`^artifact 1 .*\\(${word}\\)$`, "m"));
      await app.ship({ artifact });
      assert.deepEqual([await versionsOn([host], "app"), (await releasesOf("app")).length <= 2], [["1"], true]);
    }
    const pid = await pidOf(host, "app");
    await app.ship({ artifact: { ...artifact, version: "1.0" } });
    assert.deepEqual([await pidOf(host, "app"), (await app.status()).version], [pid, "1.0"]);
  });

  test("a zip, a plain file and a url are shipped, and a wrong sha256 changes no host", async () => {
    const tool = new FromSpec("tool", hosts);
    pack(join(tool.root, "tool.zip"), { tool: program("zip") });
    const finder = tempProject({ "__MACOSX/top/tool/._x": "" });
    execFileSync("zip", ["-qr", join(tool.root, "tool.zip"), "__MACOSX"], { cwd: finder });
    await tool.ship({ artifact: { src: "tool.zip", strip: 1 } });
    assert.deepEqual(await versionsOn(hosts, "tool"), ["zip", "zip"]);
    tool.write({ "tool-linux": program("plain") });
    await tool.ship({ artifact: { src: "tool-linux" } });
    assert.equal(await host.run("stat -c '%a %U' /opt/tool/current/tool"), "755 root\n");

    for (const each of hosts) {
      await each.write("/srv/www/tool", program(each === host ? "url" : "tampered"));
      await each.run(`systemd-run --unit www /usr/bin/python3 -m http.server -b 127.0.0.1 -d /srv/www 8099
        curl -sI --retry 30 --retry-delay 1 --retry-connrefused http://127.0.0.1:8099/`);
    }
    const artifact = { url: "http://127.0.0.1:8099/tool?token=s3cr3t-token", sha256: sha256(program("url")) };
    const pids = await pidsOf(hosts, "tool");
    await assert.rejects(
      tool.ship({ artifact }),
      ({ message }) => /web2: .*wrong sha256.*not touched: web1, web2/s.test(message) && !/s3cr3t/.test(message),
    );
    assert.deepEqual([await pidsOf(hosts, "tool"), await tool.history()], [pids, ["1 deployed", "2 deployed"]]);
    await hosts[1].write("/srv/www/tool", program("url"));
    await tool.ship({ artifact });
    assert.deepEqual([tool.hostsAt("artifact"), await versionsOn(hosts, "tool")], [["web2"], ["url", "url"]]);
    assert.doesNotMatch(JSON.stringify(tool.record), /s3cr3t/);
  });

  test("an archive cannot write outside its folder, and one that is cut short changes nothing", async () => {
    const evil = new FromSpec("evil", [host]);
    const tree = tempProject({ "in/ok": "", escaped: "", "real/escaped": "", big: randomBytes(50_000) });
    symlinkSync("/tmp", join(tree, "link"));
    const make = {
      "dots.tar": "tar -cPf $0 --transform 's,^e,../../../../../tmp/e,' in escaped",
      "absolute.tar": "tar -cPf $0 --transform 's,^e,/tmp/e,' in escaped",
      "link.tar": "tar -cf $0 link && tar -rf $0 --transform s,^real,link, real/escaped",
      "dots.zip": "cd in && zip -q $0 ok ../escaped",
      "link.zip": "zip -qy $0 link && mkdir other && mv real other/link && cd other && zip -qD $0 link/escaped",
      "short.tgz": "tar -cz big | head -c 20000 >$0",
      "between.tar": "tar -c escaped big | head -c 512 >$0",
      "windows.zip": `touch '..\\escaped' && zip -q $0 '..\\escaped'`,
      "text.tar.gz": "echo no archive | gzip >$0",
    };
    for (const [src, command] of Object.entries(make)) {
      execFileSync("sh", ["-c", command, join(evil.root, src)], { cwd: tree, stdio: "ignore" });
      await assert.rejects(
        evil.ship({ artifact: { src } }),
        /leads out of its folder|cannot be unpacked|is empty/,
        src,
      );
      assert.equal(
        await host.run("ls -d /tmp/escaped /opt/evil /etc/evil /var/lib/specwave/services/evil 2>/dev/null || true"),
        "",
        src,
      );
    }
  });

  test("a zip from Windows runs, and an artifact that cannot start is refused before the drain", async () => {
    const win = new FromSpec("win", [host]);
    const deploy = { drain: "true", undrain: "true" };
    const tree = tempProject({ win: program("1"), "top/win": program("2"), page: "<h1>Sign in</h1>" });
    const make = (src, command) => execFileSync("sh", ["-c", command, join(win.root, src)], { cwd: tree });
    const windows = `import sys, zipfile
entry = zipfile.ZipInfo("top\\\\win"); entry.create_system = 0; entry.external_attr = 32
with zipfile.ZipFile(sys.argv[1], "w") as archive: archive.writestr(entry, open("win").read())`;
    execFileSync("python3", ["-c", windows, join(win.root, "win.zip")], { cwd: tree });
    await win.ship({ artifact: { src: "win.zip", strip: 1 }, deploy });
    const pid = await pidOf(host, "win");
    for (const [src, command, expected, strip] of [
      ["dot.tar", "tar -cf $0 ./top", /has no win, .*it has top\/win/s, 1],
      ["umask.tar", "tar -cf $0 --mode=750 win", /lets only root run win/],
      ["win.gz", "gzip <win >$0", /has an archive or a compressed file as win/],
      ["download", "cp page $0", /has a web page as win/],
    ]) {
      make(src, command);
      // The second time, the host has the bytes already.
      for (const _ of [1, 2]) await assert.rejects(win.ship({ artifact: { src, strip }, deploy }), expected);
    }
    assert.deepEqual([await pidOf(host, "win"), await win.history()], [pid, ["1 deployed"]]);
  });

  test("a link that Ansible made is taken over only when asked, and comes back after a failure", async () => {
    const old = new FromSpec("old", [host]);
    await host.write("/opt/old/releases/2024/old", program("theirs"), "0755");
    await host.run("ln -s releases/2024 /opt/old/current");
    const bad = tarball(old, "bad", { old: "#!/bin/sh\nexit 1\n" });
    await assert.rejects(old.ship(bad), /--adopt/);
    await assert.rejects(old.ship(bad, { adopt: true }), /back on the last good revision/);
    assert.equal(await host.run("readlink /opt/old/current"), "releases/2024\n");
    await old.ship(tarball(old, "1"));
    await old.down();
    assert.deepEqual(await releasesOf("old"), ["2024"]);
  });

  test("a binary file is sent once, shown by its digest, repaired and rolled back", async () => {
    const geo = new FromSpec("geo", [host]);
    const [one, two, key] = [randomBytes(300_000), randomBytes(300_000), randomBytes(64)];
    const files = { "/etc/geo/db": { src: "db", template: false }, "/etc/geo/key": { src: "key", template: false } };
    geo.write({
      db: one,
      key: encryptVault(key, "pw"),
      ".pw": "pw",
      "ansible.cfg": "[defaults]\nvault_password_file = .pw\n",
    });
    await geo.ship({ files });
    assert.deepEqual([await download("/etc/geo/db"), await download("/etc/geo/key")], [one, key]);
    assert.equal(geo.view["/etc/geo/db"], `(root:root 0644)\n(300000 bytes, sha256 ${sha256(one)})\n`);
    assert.match(geo.view["/etc/geo/key"], /^\(root:geo 0640\)\n\[secret \w+\]/);

    await host.run("echo x >>/etc/geo/db");
    assert.match((await geo.diff({ files })).entries[0].before, /300002 bytes/);
    await geo.ship({ files });
    assert.deepEqual([geo.steps, await download("/etc/geo/db")], ["files restart probe", one]);

    geo.write({ db: two });
    await geo.ship({ files });
    rmSync(join(geo.root, "db"));
    await geo.rollback();
    assert.deepEqual(await download("/etc/geo/db"), one);
  });

  for (const [kind, publish, folder] of [
    ["deb", publishDeb, "/srv/apt"],
    ["rpm", publishRpm, "/srv/rpm/noarch"],
  ]) {
    test(`a .${kind} is installed, also as a new build of one version, and rolled back`, async () => {
      const name = `pkg${kind}`;
      const [, own] = hosts;
      const pkg = new FromSpec(name, [own]);
      for (const [build, version] of [
        ["a", "1"],
        ["b", "1"],
        ["c", "2"],
      ]) {
        await publish(own, { name, version, files: { [`/usr/bin/${name}`]: program(build) } });
        pkg.write({ [`${build}.${kind}`]: await download(`${folder}/${name}?${version}[_-]*.${kind}`, own) });
        await own.run(`rm ${folder}/*.${kind}`);
        await pkg.ship({ artifact: { src: `${build}.${kind}` } });
        assert.deepEqual(await versionsOn([own], name), [build]);
      }
      await pkg.rollback(1);
      assert.deepEqual([await versionsOn([own], name), (await pkg.status()).state], [["a"], "deployed"]);
      await own.run(kind === "deb" ? `dpkg -r ${name}` : `rpm -e ${name}`);
      assert.match((await pkg.status()).detail, new RegExp(`the package ${name} is missing`));
    });
  }
});
