import assert from "node:assert/strict";
import { test } from "node:test";
import { specwave, tempProject } from "../support/project.ts";

const root = tempProject({
  "stacks/prod.yml": `releases:
  db: { labels: { tier: db } }
  api: { needs: { matchLabels: { tier: db }, tasks: { migrate: {} } } }
  'web@app@a"b]': { needs: { releases: { api: { optional: true } } } }
tasks:
  migrate: { run: "true", needs: { releases: { db: {} } } }
`,
});
const graph = async (...args) => (await specwave(root, ["graph", ...args])).stdout;

test("the tree gives each edge's reason and marks the selection", async () => {
  assert.equal(
    await graph("api", "--include-needs"),
    `release web@app@a"b]
└─ release api (by name, optional) [selected]
   ├─ task migrate (by name) [pulled in]
   │  └─ release db (by name) [pulled in]
   └─ release db (labels tier=db) [pulled in]
`,
  );
});

test("in Mermaid and DOT a name stays text", async () => {
  const mermaid = await graph("--format", "mermaid", "-l", "tier=db");
  assert.match(
    mermaid,
    /^flowchart LR\n.*u3\["release web@app@a#34;b#93;"\].*u2 -.->\|"labels tier=db"\| u0.*class u0 selected\n$/s,
  );
  assert.match(
    await graph("--format", "dot"),
    /u3 \[label="release web@app@a\\"b\]", shape=box\];.*u1 -> u0 \[label="by name"\];/s,
  );
});

test("several -l flags must all hold", async () => {
  const { units } = JSON.parse(await graph("--json", "-l", "tier", "-l", "!other"));
  assert.deepEqual(
    units.filter(({ mark }) => mark).map(({ id }) => id),
    ["db"],
  );
});
