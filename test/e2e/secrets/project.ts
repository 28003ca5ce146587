// A project that takes a secret from every source, and sends each through everything that could lose track of it.
import { encryptVault } from "../../../src/ansible/index.ts";
import { sops } from "../../support/sources.ts";

/** Each ends in characters that a URL must encode. */
export const SECRETS = {
  inline: "k7qzw3xv9jm2hp5r/&=",
  encryptedFile: "t4gy8nbc6wd1fk3s/&=",
  tagged: "e9ru2mzl5ax7cq4v/&=",
  sops: "h3pj6dwy1sn8bg5k/&=",
  vault: "m5xc9tfe2zr7ju4w/&=",
  marked: "b8vn1kqa4yh6ld3p/&=",
  rotated: "w2sf7gme3cu9rt6x/&=",
  task: "z6ja4pbk8vq1ny5d/&=",
  /** Printed only by a branch that a secret decides. */
  branch: "q1w5z9x3v7n2",
};

const BRANCH_PIECES = SECRETS.branch.match(/..../g).map((piece) => `"${piece}"`);
const VAULT_PASSWORD = "throwaway";

const encrypt = (text) => encryptVault(Buffer.from(text), Buffer.from(VAULT_PASSWORD));
export const groupVars = (secret) => `inline: !vault |\n${encrypt(secret).replace(/^(?=.)/gm, "  ")}\n`;

const CHART_TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  labels: { slice: {{ .Values.from.sops | trunc 10 }} }
  annotations: { plain: {{ .Values.from.vault | quote }} }
data:
  public: readable
  {{- range $source, $secret := .Values.from }}
  {{ $source }}: {{ $secret | quote }}
  {{ $source }}.base64: {{ printf "u:%s" $secret | b64enc }}
  {{ $source }}.slice: {{ $secret | substr 2 14 | upper }}
  {{ $source }}.hex: "{{ printf "%x" $secret }}"
  {{ $source }}.conf: |
    listen = 80
    url = https://app:{{ $secret | urlquery }}@db/main
  {{- end }}
  {{ .Values.from.marked | trunc 10 }}: as a key
  {{- if hasSuffix "&=" .Values.from.sops }}
  branch: {{ print ${BRANCH_PIECES.join(" ")} }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: app-{{ .Values.from.vault | trunc 10 }} }
spec:
  selector: { matchLabels: { app: app } }
  template:
    metadata: { labels: { app: app } }
    spec: { containers: [{ name: app, image: "app:1", args: [{{ .Values.from.sops | b64enc | quote }}] }] }
{{- if eq .Values.fault "chart" }}
{{ fail (printf "bad password %s or %s" (.Values.from.sops | b64enc) (.Values.from.vault | substr 1 12)) }}
{{- else if eq .Values.fault "rollout" }}
---
apiVersion: v1
kind: Service
metadata: { name: app }
spec:
  type: {{ .Values.from.sops | substr 3 15 | upper }}
  ports: [{ port: 80, name: {{ .Values.from.marked | b64enc | quote }} }]
  selector: { {{ printf "?%s" (.Values.from.vault | substr 2 13) | upper | quote }}: a }
{{- end }}
`;

const VALUES_TEMPLATE = `from:
  vault: [[ (ds "stores/vault.json").password | quote ]]
  encoded: x[[ (ds "stores/vault.json").password | base64.Encode ]]
[[- if eq (getenv "FAULT") "template" ]]
  broken: [[ (ds "stores/vault.json").password | base64.Encode | data.JSON ]]
[[- end ]]
`;

const SPEC = `service:
  name: app
  group: web
  exec: { start: /bin/sleep infinity }
  x-tagged: !secret "${SECRETS.tagged}"
  environments: |
    PUBLIC=readable
    {% for name, value in {'INLINE': inline, 'FILE': encrypted.password, 'TAGGED': service['x-tagged']}.items() %}
    {{ name }}_BASE64={{ ('u:' ~ value) | b64encode }}
    {{ name }}_SLICE={{ value[2:14] | upper }}
    {{ name }}_URL=https://app:{{ value | urlencode }}@db/main
    {% endfor %}
    {% if inline.endswith('&=') %}
    BRANCH={{ ${BRANCH_PIECES.join(" ~ ")} }}
    {% endif %}
    FAULT={{ fault }}{{ groups[inline | b64encode] if fault == 'template' else '' }}
  secrets:
    INLINE: "{{ inline }}"
    FILE: "{{ encrypted.password }}"
    TAGGED: "{{ service['x-tagged'] }}"
  files:
    /etc/app/peers.json: { content: "{{ {hostvars[inventory_hostname].inline: derived} | to_json }}" }
  deploy:
    probe:
      command: echo "$INLINE $FILE_SLICE $TAGGED_URL"; echo "u:$FILE" | base64; [ "$FAULT" != rollout ]
      tries: 1
`;

function stackOf({ repository, driverURL, withTask }) {
  const task = `migrate: {
    run: 'echo "$TOKEN"; echo "$TOKEN" | base64 >&2; [ "$FAULT" != rollout ] && printf %s "$TOKEN" >migrated',
    environment: { TOKEN: secret(process.env.TASK_TOKEN), FAULT: fault },
  }`;
  return `import { defineStack, secret } from "specwave";
const fault = process.env.FAULT ?? "none";
export default defineStack({
  repositories: { shop: ${JSON.stringify(repository)} },
  defaults: { timeout: "3m" },
  releases: {
    "app@secrets": {
      chart: { name: "./chart" },
      stores: [{ src: "vault:///secret/app", name: "vault.json" }],
      values: ["values.yml.sops", "values.yml.tpl"],
      sets: { "from.marked": secret(process.env.MARKED), fault },
    },
    "web@secrets": { chart: { name: "shop/web", version: "1.0.0" }, driverURL: ${JSON.stringify(driverURL)} },
  },
  services: { inventory: "hosts.ini", specs: "specs/*.yml", vars: ["vars/plain.yml", "vars/encrypted.yml"] },
  tasks: { ${withTask ? task : ""} },
});
`;
}

export async function projectFiles({ host, recipient, ...servers }) {
  return {
    ".gitignore": "node_modules\n.specwave\nmigrated\n",
    "stacks/dev.ts": stackOf(servers),
    "chart/Chart.yaml": "{ apiVersion: v2, name: app, version: 1.0.0 }\n",
    "chart/templates/all.yaml": CHART_TEMPLATE,
    "values.yml.sops": await sops(["encrypt", "--age", recipient], "yaml", `from: { sops: "${SECRETS.sops}" }\n`),
    "values.yml.tpl": VALUES_TEMPLATE,
    "ansible.cfg": "[defaults]\nvault_password_file = vault-password\n",
    "vault-password": VAULT_PASSWORD,
    "hosts.ini": `[web]\n${host.inventoryLine}\n`,
    "group_vars/web.yml": groupVars(SECRETS.inline),
    "vars/encrypted.yml": encrypt(`encrypted: { password: "${SECRETS.encryptedFile}" }\n`),
    "vars/plain.yml": `fault: "{{ lookup('env', 'FAULT') or 'none' }}"\nderived: "{{ encrypted.password[1:] | b64encode }}"\n`,
    "specs/app.yml": SPEC,
  };
}
