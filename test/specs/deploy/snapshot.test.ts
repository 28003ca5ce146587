import assert from "node:assert/strict";
import { test } from "node:test";
import { diffLines } from "diff";
import fc from "fast-check";
import { concatText, secretText } from "../../../src/core/secret.ts";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { handlerContext, plannedFile, plannedService } from "../../support/services.ts";

const ENV = "/etc/api/environment";
const hosts = (count) => Array.from({ length: count }, (_, index) => ({ name: `web${index + 1}` }));
const viewOf = (count, options) =>
  serviceHandler.renderSnapshot(plannedService("api", hosts(count), options), undefined, handlerContext());

function changedLines(before, after) {
  assert.deepEqual(Object.keys(after), Object.keys(before));
  return Object.keys(before)
    .flatMap((key) => diffLines(before[key], after[key]))
    .filter(({ added, removed }) => added || removed)
    .map(({ added, value }) => `${added ? "+" : "-"}${value}`);
}

test("what hosts share appears once, and a line of their own is led by their names", async () => {
  const view = await viewOf(3, { env: ({ name }) => `A=1\nID=${name}\nZONE=${name === "web2" ? "b" : "a"}\nZ=1\n` });
  const own = "[web1] ID=web1\n[web2] ID=web2\n[web3] ID=web3\n[web1, web3] ZONE=a\n[web2] ZONE=b\n";
  assert.equal(view[ENV], `(root:root 0644)\nA=1\n${own}Z=1\n`);
});

test("one edit changes one line, though every host's file differs", async () => {
  const at = (level) => viewOf(5, { env: ({ name }) => `ID=${name}\nLOG=${level}\n` });
  assert.deepEqual(changedLines(await at("info"), await at("debug")), ["-LOG=info\n", "+LOG=debug\n"]);
});

test("keys stay the same when a host joins or diverges", async () => {
  assert.deepEqual(changedLines(await viewOf(5), await viewOf(6)), ["+web6\n"]);
  const diverged = await viewOf(5, { env: ({ name }) => (name === "web2" ? "V=2\n" : "V=1\n") });
  assert.deepEqual(changedLines(await viewOf(5), diverged), ["-V=1\n", "+[all but web2] V=1\n[web2] V=2\n"]);
});

test("a changed secret shows as a changed line, without its value", async () => {
  const at = (password) => viewOf(2, { env: concatText(["URL=db://app:", secretText(password), "@db\n"]) });
  const lines = changedLines(await at("first"), await at("second"));
  assert.equal(lines.length, 2);
  for (const line of lines) assert.match(line, /^.URL=db:\/\/app:\[secret \w{8}\]@db\n$/);
});

test("a mode and a final line break are visible", async () => {
  const before = await viewOf(1, { files: [plannedFile("/a", "x\n")] });
  const after = await viewOf(1, { files: [plannedFile("/a", "x", { mode: "0600" })] });
  const expected = ["-(root:root 0644)\n", "+(root:root 0600)\n", "+(no line break at the end)\n"];
  assert.deepEqual(changedLines(before, after), expected);
});

test("each host's file can be read back from the merged one", async () => {
  const file = fc.array(fc.constantFrom("a\n", "b\n", "c\n", "\n"), { maxLength: 8 }).map((lines) => lines.join(""));
  const readsBack = fc.asyncProperty(fc.array(file, { minLength: 1, maxLength: 3 }), async (files) => {
    const view = await viewOf(files.length, { env: ({ name }) => files[name.slice(3) - 1] });
    const lines = view[ENV].split(/(?<=\n)/).slice(1);
    for (const [index, text] of files.entries()) {
      const own = lines.filter((line) => !line.startsWith("[") || line.includes(`web${index + 1}`));
      assert.equal(own.map((line) => line.replace(/^\[.*\] /, "")).join(""), text);
    }
  });
  await fc.assert(readsBack, { seed: 1, numRuns: 300 });
});

test("a thousand hosts add a line each, not a file each", async () => {
  const shared = Array.from({ length: 50 }, (_, index) => `K${index}=v\n`).join("");
  const view = await viewOf(1000, { env: ({ name }) => `${shared}ID=${name}\n` });
  assert.equal(view[ENV].split("\n").length, 1 + 50 + 1000 + 1);
});
