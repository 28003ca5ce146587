import { shellQuote } from "../../src/core/exec.ts";
import type { TestHost } from "./host.ts";

export interface TestPackage {
  readonly name: string;
  readonly version: string;
  /** Executable files, by absolute path. */
  readonly files: Readonly<Record<string, string>>;
}

const TREE = "/tmp/package";

async function writeTree(host: TestHost, files: TestPackage["files"]): Promise<void> {
  await host.run(`rm -rf ${TREE}`);
  for (const [path, content] of Object.entries(files)) await host.write(TREE + path, content, "0755");
}

/** Builds a package into an apt repository inside the host. It runs no `apt-get update`. */
export async function publishDeb(host: TestHost, { name, version, files }: TestPackage): Promise<void> {
  await writeTree(host, files);
  const fields = { Package: name, Version: version, Architecture: "all", Maintainer: "nobody", Description: "test" };
  const control = Object.entries(fields).map(([field, value]) => `${field}: ${value}\n`);
  await host.write(`${TREE}/DEBIAN/control`, control.join(""));
  await host.run(`set -e
    mkdir -p /srv/apt && cd /srv/apt
    dpkg-deb -Znone --build ${TREE} .
    dpkg-scanpackages --multiversion . >Packages
    echo 'deb [trusted=yes] copy:/srv/apt ./' >/etc/apt/sources.list`);
}

/** The same for dnf. The host loses apt, and the plugin by which Debian's dnf mirrors all that it installs. */
export async function publishRpm(host: TestHost, { name, version, files }: TestPackage): Promise<void> {
  await writeTree(host, files);
  const spec = [
    ...[`Name: ${name}`, `Version: ${version}`, "Release: 1", "Summary: test", "License: none"],
    ...["BuildArch: noarch", "AutoReqProv: no", "%description", "%install", `cp -a ${TREE}/. %{buildroot}`],
    ...["%files", ...Object.keys(files), ""],
  ];
  await host.write("/tmp/package.spec", spec.join("\n"));
  await host.write("/etc/yum.repos.d/test.repo", "[test]\nname=test\nbaseurl=file:///srv/rpm\ngpgcheck=0\n");
  await host.run(`set -e
    rm -f /usr/bin/apt-get /etc/dnf/plugins/local.conf
    mkdir -p /etc/dnf/vars && echo 1 >/etc/dnf/vars/releasever
    rpmbuild --quiet -bb --define '_rpmdir /srv/rpm' --define ${shellQuote("__os_install_post %{nil}")} /tmp/package.spec
    createrepo_c --quiet /srv/rpm`);
}
