import assert from "node:assert/strict";
import { test } from "node:test";
import { formatDiff } from "../../src/cli/print/diff.ts";
import { formatMarkdown } from "../../src/cli/print/markdown.ts";

const STYLE = { diffContextLines: 1, verboseDiffs: true };
const change = (id, entries, action = "update") => ({
  unit: `release:${id}`,
  action,
  entries,
  reasons: [],
  removals: [],
});
const report = (...changes) => ({ stack: "prod", changes, unchanged: ["release:db"] });
const text = (entry, style = {}) => formatDiff(report(change("api", [entry])), { ...STYLE, ...style }, false);
const numbered = (count, word) => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join("");

test("a diff shows each changed line amid the lines asked for", () => {
  const entry = { name: "ConfigMap/app/api", before: "a\nb\nc\nd\ne\nf\n", after: "A\nb\nc\nd\ne\nF\n" };
  const lines = ["- a", "+ A", "  b", "  …", "  e", "- f", "+ F"].map((line) => `    ${line}\n`).join("");
  assert.equal(text(entry), `~ release api: update\n  ~ ConfigMap/app/api\n${lines}\nprod: 1 to update, 1 unchanged`);
});

test("a new object is printed whole unless told otherwise, and a new CRD only when told", () => {
  const [object, crd] = ["Service/app/api", "CustomResourceDefinition/a.example.com"].map((name) => ({
    name,
    after: "spec\n",
  }));
  assert.match(text(object), /\+ spec/);
  assert.match(text(object, { verboseDiffs: false }), /hidden verbose changes/);
  assert.match(text(crd), /hidden verbose changes/);
  assert.match(text(crd, { showVerboseCrdDiffs: true }), /\+ spec/);
});

test("the chart's version label is hidden unless asked for, and a hook annotation never is", () => {
  const entry = (key) => ({ name: "Job/app/a", before: `  helm.sh/${key}: one\n`, after: `  helm.sh/${key}: two\n` });
  assert.match(text(entry("chart")), /1 object differs only in a version label/);
  assert.match(text(entry("chart"), { showInsignificantDiffs: true }), /\+ +helm\.sh\/chart: two/);
  assert.match(text(entry("hook")), /\+ +helm\.sh\/hook: two/);
});

test("a carriage return or an escape sequence in a file is shown, not obeyed", () => {
  assert.match(text({ name: "/etc/a", before: "a\n", after: "a\r\n\x1b[2J\n" }), /\+ a\\r\n +\+ \\u001b\[2J/);
});

test("in Markdown, no name or line can close its cell, its fold or its fence", () => {
  const entry = { name: "/etc/a", before: "", after: "````\n</details>\n" };
  const comment = formatMarkdown(report(change("a@b@<img>|@team", [entry])), STYLE);
  assert.match(
    comment,
    /^\| <code>release a&#64;b&#64;&#60;img&#62;&#124;&#64;team<\/code> \| update \| 1 difference \|$/m,
  );
  assert.match(comment, /\n`````diff\n@@ ~ \/etc\/a @@\n\+````\n\+<\/details>\n`````\n/);
});

test("a comment stays within GitHub's limit, and keeps small diffs whole while it cuts large ones", () => {
  const large = change("large", [{ name: "a", after: numbered(20_000, "длинная") }]);
  const small = change("small", [{ name: "a", after: numbered(50, "short") }]);
  const comment = formatMarkdown(report(large, small), STYLE);
  assert.ok(Buffer.byteLength(comment) <= 65_536 && Buffer.byteLength(comment) > 60_000);
  assert.match(comment, /cut short[\s\S]*\+short 49\n```\n\n<\/details>/);
});

test("of thousands of changes, the comment says how many it leaves out, and a removal is not among them", () => {
  const many = Array.from({ length: 3000 }, (_, index) =>
    change(`unit-${index}`, [{ name: "a", after: numbered(200, "x") }]),
  );
  const comment = formatMarkdown(report(...many, change("gone", [], "remove")), STYLE);
  assert.ok(Buffer.byteLength(comment) <= 65_536);
  assert.match(
    comment,
    /release gone<\/code> \| \*\*remove\*\*[\s\S]*\| and \d+ more [\s\S]*\d+ more diffs do not fit/,
  );
});

test("a diff and a comment lead with the data that is deleted, and show what is kept as kept", () => {
  const entries = [{ name: "PersistentVolumeClaim/app/logs", before: "kind: claim\n", kept: true }];
  const deleting = report(change("web", []), {
    ...change("db", entries),
    deletions: ["PersistentVolumeClaim/app/data"],
  });
  const lines = formatDiff(deleting, STYLE, false).split("\n");
  assert.equal(lines[0], "- DELETES DATA: PersistentVolumeClaim/app/data (release db)");
  assert.ok(lines.includes("  = PersistentVolumeClaim/app/logs"));
  assert.match(
    formatMarkdown(deleting, STYLE),
    /^> \[!CAUTION\]\n.*\n> - <code>PersistentVolumeClaim\/app\/data[\s\S]*\*\*update\*\*/m,
  );
});

test("a unit opens with what matters, and objects that differ only in a version label are counted", () => {
  const labelled = (name) => ({
    name,
    before: "  app.kubernetes.io/version: 1\na: b\n",
    after: "  app.kubernetes.io/version: 2\na: b\n",
  });
  const bumped = report({
    ...change("api", [labelled("A"), labelled("B")]),
    summary: ["app 1 → 2", "rolls Deployment/api"],
  });
  const lines = [
    "~ release api: update",
    "    app 1 → 2; rolls Deployment/api",
    "    2 objects differ only in a version label",
  ];
  assert.deepEqual(formatDiff(bumped, STYLE, false).split("\n").slice(0, 4), [...lines, ""]);
  assert.match(
    formatMarkdown(bumped, STYLE),
    /\| update \| <code>app 1 → 2; rolls Deployment\/api<\/code><br>2 objects differ/,
  );
  assert.match(formatDiff(bumped, { ...STYLE, showInsignificantDiffs: true }, false), /~ B/);
});

test("what was not checked is said in the text and the comment, even with no change", () => {
  const unchecked = {
    ...report(),
    notChecked: ["a", "b"].map((id) => ({ unit: `service:${id}`, text: "host web3: it is unreachable" })),
  };
  assert.match(
    formatDiff(unchecked, STYLE, false),
    /^not checked: service a, service b: host web3: .*\n\n.*2 not checked in full$/,
  );
  assert.match(formatMarkdown(unchecked, STYLE), /Not checked:\*\*\n> - <code>service a, service b/);
});
