// The Python that `ansible-playbook` loads for a render.

/** Takes the place of `copy`, to which the `template` action hands its result, so that no module has to run. */
export const COPY_ACTION = `import shutil
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        shutil.copyfile(self._task.args["src"], str(self._task.args["dest"]))
        return {"changed": False}
`;

/** Prints each failure as one line of JSON, and nothing else. */
export const FAILURE_CALLBACK = `import json
import sys
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "specwave"

    def v2_runner_on_failed(self, result, ignore_errors=False):
        outcome = (result._result.get("results") or [result._result])[0]
        failure = {"task": result._task.name, "host": result._host.name, "message": str(outcome.get("msg"))}
        sys.stdout.write(json.dumps(failure) + "\\n")
`;

/** specwave's own filters, by name. */
export const FILTERS: Readonly<Record<string, string>> = {
  hosts_addrs: `(names, hostvars, attr="ansible_host"):
    return [hostvars[name][attr] if attr in hostvars[name] else name for name in names]`,
  hosts_port: `(addresses, port):
    return [("[%s]:%s" if ":" in address else "%s:%s") % (address, port) for address in addresses]`,
  set_flags: `(flags, prefix="--"):
    pairs = [(key, item) for key, value in flags.items() for item in (value if isinstance(value, list) else [value])]
    kept = [(key, item) for key, item in pairs if item is not False and item is not None]
    return " ".join("%s%s" % (prefix, key) + ("" if item is True else "=%s" % (item,)) for key, item in kept)`,
  vault_base64: `(value):
    import base64
    from ansible.parsing import vault
    helper = getattr(vault, "VaultHelper", None)
    stored = helper.get_ciphertext(value, with_tags=False) if helper else getattr(value, "_ciphertext", None)
    if not stored:
        raise ValueError("vault_base64 takes an inline !vault value")
    return base64.b64encode(stored if isinstance(stored, bytes) else stored.encode()).decode()`,
  each_hostvars: `(names, hostvars):
    return [hostvars[name] for name in names]`,
  keep_attribute: `(items, key):
    return [item[key] for item in items]`,
  each_format: `(items, fmt):
    return [fmt.format_map(item) for item in items]`,
};

export function filterPlugin(names: readonly string[]): string {
  const table = names.map((name) => `"${name}": ${name}`).join(", ");
  const module = `class FilterModule:\n    def filters(self):\n        return {${table}}\n`;
  return [...names.map((name) => `def ${name}${FILTERS[name]}\n`), module].join("\n\n");
}
