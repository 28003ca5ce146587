import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { COMMAND_NAMES } from "../../src/cli/command.ts";
import { isolatedEnv, ROOT, specwave, tempProject, writeFiles } from "../support/project.ts";
import { requires } from "../support/tools.ts";

const root = tempProject({
  "stacks/prod.yml":
    "releases:\n  api@app: { labels: { tier: api, team: a } }\n  db: { labels: { tier: db } }\n  'x@y@$(boom)':",
  "stacks/stg.yml": "releases: { canary: }",
  kubeconfig: "contexts: [{ name: east }, { name: west }]",
  // A require hook that fails the run if Pulumi is loaded.
  "no-pulumi.cjs":
    "process.on('exit', () => { if (Object.keys(require.cache).some((path) => path.includes('@pulumi'))) process.exitCode = 9; });",
});
symlinkSync(join(ROOT, "bin/specwave.js"), join(root, "specwave"));
const env = {
  ...process.env,
  ...isolatedEnv(),
  KUBECONFIG: join(root, "kubeconfig"),
  HOME: root,
  PATH: `${root}:${process.env.PATH}`,
};
const lines = (text) => text.split(/\r?\n/).filter(Boolean);

for (const [line, expected] of [
  ["ren", ["render", "render-check"]],
  ["up -s ", ["prod", "stg"]],
  ["up --stack=s", ["--stack=stg"]],
  ["up -s prod ", ["api@app", "db"]],
  ["plan -s stg --refresh ", ["canary"]],
  ["down -s prod -l t", ["team=", "tier="]],
  ["diff -l team=a,tier!=", ["team=a,tier!=api", "team=a,tier!=db"]],
  ["up --kube-context ", ["east", "west"]],
  ["diff --format m", ["markdown"]],
  ["diff --detailed", ["--detailed-exitcode"]],
  ["completion ", ["bash", "zsh", "fish"]],
  ["build --output ", [":folder"]],
  ["up -s nope ", []],
]) {
  test(`"specwave ${line}" completes to ${expected.join(" ") || "nothing"}`, async () => {
    const { stdout, stderr } = await specwave(root, ["__complete", ...line.split(" ")], { env });
    assert.deepEqual([lines(stdout), stderr], [expected, ""]);
  });
}

const inShell = (shell, script) =>
  execFileSync(shell, ["-c", script], { cwd: root, env, encoding: "utf8", timeout: 120_000 });

test("bash completes only the part of a word that readline replaces", () => {
  const script = `source <(specwave completion bash)
    COMP_LINE='specwave up -s prod -l tier=d' COMP_POINT=99 _specwave specwave d; printf '%s\\n' "\${COMPREPLY[@]}"`;
  assert.deepEqual(lines(inShell("bash", script)), ["db"]);
});

test("fish completes label values", requires("fish"), () => {
  const script = "specwave completion fish | source; complete -C 'specwave up -s prod -l tier='";
  assert.deepEqual(lines(inShell("fish", script)), ["tier=api", "tier=db"]);
});

test("zsh completes a unit when Tab is pressed", requires("zsh"), () => {
  // Keys are sent only once the line editor reads them; Ctrl-X then prints the line.
  writeFiles(root, {
    ".zshrc": `autoload compinit; compinit -u -D; source <(specwave completion zsh)
      zle-line-init() { print READY }; zle -N zle-line-init
      show() { print -r "<$BUFFER>DONE" }; zle -N show; bindkey -e; bindkey -rp '^X'; bindkey '^X' show`,
  });
  const script = `zmodload zsh/zpty; zpty shell ZDOTDIR=. TERM=xterm zsh -d -i
    zpty -r shell seen '*READY*'
    zpty -n -w shell $'specwave up -s prod ap\\t\\C-x'
    zpty -r shell seen '*DONE*'; print -r -- $seen; zpty -d shell`;
  assert.match(inShell("zsh", script), /<specwave up -s prod api@app >DONE/);
});

test("every --help has an example, and none loads Pulumi", async () => {
  for (const args of [[], ...COMMAND_NAMES.map((name) => [name])]) {
    const { code, stdout } = await specwave(root, [...args, "--help"], {
      env: { NODE_OPTIONS: "--require ./no-pulumi.cjs" },
    });
    assert.equal(code, 0, args.join());
    assert.match(stdout, new RegExp(`Examples:\\n.*specwave ${args}`, "s"));
  }
});
