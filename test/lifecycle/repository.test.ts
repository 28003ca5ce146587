import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { compareRepository, tryReadCheckout, tryServerAddress } from "../../src/lifecycle/repository.ts";
import { commit, git, initRepository } from "../support/git.ts";
import { tempProject } from "../support/project.ts";
import { MemoryStack, unit } from "./memory.ts";

const BILLING = "https://git.example.com/acme/billing.git";
const SEARCH = "https://git.example.com/acme/search.git";

const repository = (remote, files) => initRepository(tempProject(files), remote);
const marksOf = async (dir) => (await tryReadCheckout(dir)).repository;
const verdict = async (dir, marks) => compareRepository(await tryReadCheckout(dir), marks);

function clone(from, remote, ...flags) {
  const dir = tempProject();
  git(dir, "clone", "-q", ...flags, `file://${from}`, ".");
  if (remote) git(dir, "remote", "set-url", "origin", remote);
  return dir;
}

test("every way to write a remote gives one address, with no password", () => {
  const urls = [
    BILLING,
    "git@git.example.com:acme/billing",
    "ssh://git@git.example.com:2222/acme/billing.git/",
    "https://ci:p@ss@GIT.example.com/acme/billing",
  ];
  assert.deepEqual([...new Set(urls.map(tryServerAddress))], ["git.example.com/acme/billing"]);
  assert.deepEqual(["/srv/x.git", "../x", "file:///srv/x"].map(tryServerAddress), [undefined, undefined, undefined]);
});

test("clones, worktrees, shallow clones and a renamed remote are the same repository", async () => {
  const origin = repository(BILLING);
  const marks = await marksOf(commit(origin));
  commit(commit(origin));
  const worktree = join(tempProject(), "work");
  git(origin, "worktree", "add", "-q", worktree);
  const renamed = clone(origin, BILLING);
  git(renamed, "remote", "rename", "origin", "upstream");
  const checkouts = {
    worktree,
    renamed,
    "a local clone": clone(origin),
    "a moved remote": clone(origin, "https://git.example.com/acme/payments.git"),
    "a shallow clone": clone(origin, "git@git.example.com:acme/billing.git", "--depth=1"),
    "a shallow local clone": clone(origin, undefined, "--depth=1"),
  };
  for (const [name, dir] of Object.entries(checkouts)) {
    assert.equal(await verdict(dir, marks), "same", name);
    assert.equal(await verdict(origin, await marksOf(dir)), "same", `deployed from ${name}`);
  }
});

test("another repository is never the same, whether it is whole, shallow or made from one template", async () => {
  const marks = await marksOf(repository(BILLING));
  const search = commit(repository(SEARCH));
  assert.equal(await verdict(search, marks), "different");
  assert.equal(await verdict(repository(), await marksOf(repository())), "different");
  assert.equal(await verdict(clone(search, SEARCH, "--depth=1"), marks), "unknown");
  assert.equal(await verdict(tempProject(), marks), "unknown");

  const template = repository();
  const [one, two] = [BILLING, SEARCH].map((remote) => commit(clone(template, remote)));
  for (const dir of [one, two]) git(dir, "remote", "add", "template", "https://git.example.com/acme/template.git");
  assert.equal(await verdict(two, await marksOf(one)), "unknown");
});

test("two projects of one repository are told apart, and a project that moved is the same", async () => {
  const top = repository(BILLING, { "a/deploy/stacks/prod.yml": "", "b/deploy/stacks/prod.yml": "" });
  const marks = await marksOf(join(top, "a/deploy"));
  assert.equal(await verdict(join(top, "b/deploy"), marks), "different");
  git(top, "mv", "a/deploy", "a/infra");
  assert.equal(await verdict(join(top, "a/infra"), marks), "same");
});

test("the lifecycle neither changes nor removes another repository's unit", async () => {
  const billing = new MemoryStack({ root: repository(BILLING) });
  await billing.up([unit("api", { config: "one" })]);
  const search = Object.assign(new MemoryStack({ root: repository(SEARCH), world: billing.world }), {
    records: billing.records,
  });
  const refusal = /deployed from another repository \(git.example.com\/acme\/billing\)/;
  await assert.rejects(search.up([]), refusal);
  await assert.rejects(search.up([unit("api", { config: "two" })]), refusal);
  assert.equal(billing.world.get("api").objects.config, "one");
});
