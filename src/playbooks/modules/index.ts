// The built-in modules, by the names that Ansible gives them.
import type { AnyModule } from "../module/define.ts";
import addHost from "./add_host.ts";
import alternatives from "./alternatives.ts";
import apt from "./apt.ts";
import aptKey from "./apt_key.ts";
import aptRepository from "./apt_repository.ts";
import assemble from "./assemble.ts";
import assert from "./assert.ts";
import asyncStatus from "./async_status.ts";
import authorizedKey from "./authorized_key.ts";
import blockinfile from "./blockinfile.ts";
import command from "./command.ts";
import copy from "./copy.ts";
import cron from "./cron.ts";
import deb822Repository from "./deb822_repository.ts";
import debconf from "./debconf.ts";
import debug from "./debug.ts";
import dnf from "./dnf.ts";
import dpkgSelections from "./dpkg_selections.ts";
import fail from "./fail.ts";
import fetchModule from "./fetch.ts";
import file from "./file.ts";
import find from "./find.ts";
import getUrl from "./get_url.ts";
import getent from "./getent.ts";
import git from "./git.ts";
import group from "./group.ts";
import groupBy from "./group_by.ts";
import hostname from "./hostname.ts";
import includeVars from "./include_vars.ts";
import iniFile from "./ini_file.ts";
import knownHosts from "./known_hosts.ts";
import lineinfile from "./lineinfile.ts";
import localeGen from "./locale_gen.ts";
import modprobe from "./modprobe.ts";
import mount from "./mount.ts";
import opensslDhparam from "./openssl_dhparam.ts";
import packageModule from "./package.ts";
import packageFacts from "./package_facts.ts";
import pause from "./pause.ts";
import ping from "./ping.ts";
import pip from "./pip.ts";
import raw from "./raw.ts";
import reboot from "./reboot.ts";
import replace from "./replace.ts";
import rpmKey from "./rpm_key.ts";
import script from "./script.ts";
import service from "./service.ts";
import serviceFacts from "./service_facts.ts";
import setFact from "./set_fact.ts";
import setStats from "./set_stats.ts";
import setup from "./setup.ts";
import shell from "./shell.ts";
import slurp from "./slurp.ts";
import stat from "./stat.ts";
import sysctl from "./sysctl.ts";
import systemdService from "./systemd_service.ts";
import tempfile from "./tempfile.ts";
import template from "./template.ts";
import timezone from "./timezone.ts";
import unarchive from "./unarchive.ts";
import uri from "./uri.ts";
import user from "./user.ts";
import validateArgumentSpec from "./validate_argument_spec.ts";
import waitFor from "./wait_for.ts";
import waitForConnection from "./wait_for_connection.ts";
import yumRepository from "./yum_repository.ts";

export const BUILT_IN: Readonly<Record<string, AnyModule>> = {
  add_host: addHost,
  alternatives,
  apt,
  apt_key: aptKey,
  apt_repository: aptRepository,
  assemble,
  assert,
  async_status: asyncStatus,
  authorized_key: authorizedKey,
  blockinfile,
  command,
  copy,
  cron,
  deb822_repository: deb822Repository,
  debconf,
  debug,
  dnf,
  dpkg_selections: dpkgSelections,
  fail,
  fetch: fetchModule,
  file,
  find,
  get_url: getUrl,
  getent,
  git,
  group,
  group_by: groupBy,
  hostname,
  include_vars: includeVars,
  ini_file: iniFile,
  known_hosts: knownHosts,
  lineinfile,
  locale_gen: localeGen,
  modprobe,
  mount,
  openssl_dhparam: opensslDhparam,
  package: packageModule,
  package_facts: packageFacts,
  pause,
  ping,
  pip,
  raw,
  reboot,
  replace,
  rpm_key: rpmKey,
  script,
  service,
  service_facts: serviceFacts,
  set_fact: setFact,
  set_stats: setStats,
  setup,
  shell,
  slurp,
  stat,
  sysctl,
  systemd_service: systemdService,
  tempfile,
  template,
  timezone,
  unarchive,
  uri,
  user,
  validate_argument_spec: validateArgumentSpec,
  wait_for: waitFor,
  wait_for_connection: waitForConnection,
  yum_repository: yumRepository,
};

/** Other names for the same modules. */
export const SYNONYMS: Readonly<Record<string, string>> = {
  systemd: "systemd_service",
  gather_facts: "setup",
  yum: "dnf",
  dnf5: "dnf",
};

/** The collection of each module that is not in `ansible.builtin`. */
export const COLLECTIONS: Readonly<Record<string, string>> = {
  alternatives: "community.general",
  authorized_key: "ansible.posix",
  ini_file: "community.general",
  locale_gen: "community.general",
  modprobe: "community.general",
  mount: "ansible.posix",
  openssl_dhparam: "community.crypto",
  sysctl: "ansible.posix",
  timezone: "community.general",
};

/** `written` is a short name, or one with its collection. */
export function findBuiltIn(written: string): { name: string; module: AnyModule } | undefined {
  const [, collection, short = written] = /^(\w+\.\w+)\.(\w+)$/.exec(written) ?? [];
  const name = Object.hasOwn(SYNONYMS, short) ? (SYNONYMS[short] as string) : short;
  const module = Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : undefined;
  return module && (collection === undefined || collection === COLLECTIONS[name]) ? { name, module } : undefined;
}
