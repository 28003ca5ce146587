// The parts of src/, and what each may import. CONTRIBUTING.md gives each part's job, and imports.test.ts checks this.

const BUILDERS = ["releases/build", "specs/build", "tasks/build"];
const DEPLOYERS = ["releases/deploy", "specs/deploy", "tasks/deploy"];

export const LAYOUT = {
  index: ["plan", ...BUILDERS],
  testing: ["plan", "graph", "releases/preview", "helm"],
  cli: ["operations", "playbooks", "check", "plan", "graph", "ansible", "kube"],
  operations: ["pulumi/engine", "lifecycle", "plan", "graph", "ansible", "kube"],
  "pulumi/engine": ["pulumi/provider", "pulumi/internals", "components", "lifecycle", "plan"],
  "pulumi/provider": ["pulumi/internals", "lifecycle"],
  "pulumi/internals": [],
  components: ["pulumi/internals", "plan", "graph", ...BUILDERS],
  lifecycle: DEPLOYERS,
  check: ["plan", "graph", ...BUILDERS, "releases/preview", "ansible", "jinja", "helm"],
  plan: [...BUILDERS, "sources", "graph", "gotemplate", "helm", "kube"],
  "releases/build": ["sources", "gotemplate", "graph"],
  "releases/preview": ["helm", "kube"],
  "releases/nelm": ["kube"],
  "releases/deploy": ["releases/preview", "releases/nelm", "helm", "kube"],
  "specs/build": ["ansible", "jinja", "graph"],
  "specs/deploy": ["hosts", "playbooks"],
  "tasks/build": ["specs/build", "ansible"],
  "tasks/deploy": ["playbooks"],
  playbooks: ["ansible", "jinja", "hosts"],
  sources: ["gotemplate"],
  graph: [],
  helm: ["kube"],
  kube: [],
  hosts: [],
  ansible: ["jinja"],
  jinja: [],
  gotemplate: [],
  model: [],
  core: [],
};

/** Every part but `core` itself may import these. */
export const OPEN_TO_ALL = ["core", "model"];

/** Pulumi is slow to load, and the rest must be testable without it. */
export const MAY_LOAD_PULUMI = ["pulumi", "components"];

/** Jinja's grammar is recursive, so the files that compile its expressions form a circle, as do those for its statements. */
export const ALLOWED_CIRCLES = ["jinja/compile/expressions.ts", "jinja/compile/statements.ts"];
