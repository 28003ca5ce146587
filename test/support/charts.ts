import { dump } from "js-yaml";

const DUMP = { lineWidth: -1, skipInvalid: true };

/** The files of a chart in `folder`: a Chart.yaml, the `templates` by name, and `others` by path. */
export function chartFiles(templates, others = {}, folder = "chart") {
  const files = {
    "Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    ...Object.fromEntries(Object.entries(templates).map(([name, text]) => [`templates/${name}.yaml`, text])),
    ...others,
  };
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
}

const indent = (text) => text.replace(/^/gm, "  ");

export const configMap = (data, name = "{{ .Release.Name }}") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n${indent(data)}\n`;

export const secretObject = (data) =>
  `apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Release.Name }}\nstringData:\n${indent(data)}\n`;

/** A ConfigMap that holds the value `message`. */
export const MESSAGE = configMap('message: {{ .Values.message | default "hello" | quote }}');

/** A ConfigMap named `extra` that exists while the value `extra` is set. */
export const EXTRA = `{{ if .Values.extra }}\n${configMap("a: b", "extra")}{{ end }}\n`;

/** The value `tag` decides what becomes of its pods: see `outcomeByImage`. */
export const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector:
    matchLabels: { app: {{ .Release.Name }} }
  template:
    metadata:
      labels: { app: {{ .Release.Name }} }
    spec:
      containers:
        - name: main
          image: app:{{ .Values.tag | default "1" }}
          resources: { requests: { cpu: 0.5 } }
          env:
            - { name: MODE, value: {{ .Values.mode | default "plain" | quote }} }
`;

/** A Job, or with `hook` a hook. The value `jobTag` decides what becomes of it. */
export const job = (hook) => `apiVersion: batch/v1
kind: Job
metadata:
  name: ${hook ?? "work"}
  annotations: { ${hook ? `helm.sh/hook: ${hook}` : ""} }
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: main, image: "job:{{ .Values.jobTag | default "1" }}" }]
`;

/** The definition of the kind `Widget` in `group`. */
export const widgetCrd = (group, fields = "size: { type: integer }") => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.${group}
spec:
  group: ${group}
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      schema: { openAPIV3Schema: { type: object, properties: { ${fields} } } }
`;

export const widget = (group, fields = "size: 1") =>
  `apiVersion: ${group}/v1\nkind: Widget\nmetadata:\n  name: {{ .Release.Name }}\n${fields}\n`;

export const CLAIM_SPEC = "spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }\n";

/** A Deployment whose pods have the image tag `tag`, and print `log`. */
export function workload(
  name,
  { tag = "1", log, annotations = {}, podAnnotations = {}, container = {}, replicas = 1 } = {},
) {
  const metadata = { labels: { app: name }, annotations: { "specwave.test/log": log, ...podAnnotations } };
  const template = { metadata, spec: { containers: [{ name: "main", image: `app:${tag}`, ...container }] } };
  const spec = { replicas, selector: { matchLabels: { app: name } }, template };
  return dump({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name, annotations }, spec }, DUMP);
}

/** The same for a Job. */
export function batch(name, { tag = "1", log, annotations = {}, spec = {}, pod = {} } = {}) {
  const containers = [{ name: "main", image: `job:${tag}` }];
  const template = {
    metadata: { annotations: { "specwave.test/log": log } },
    spec: { restartPolicy: "Never", containers, ...pod },
  };
  return dump(
    {
      apiVersion: "batch/v1",
      kind: "Job",
      metadata: { name, annotations },
      spec: { backoffLimit: 0, template, ...spec },
    },
    DUMP,
  );
}

export const annotatedMap = (name, annotations, data = { a: "b" }) =>
  dump({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, annotations }, data }, DUMP);
