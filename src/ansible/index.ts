// `specwave/ansible`: Ansible's templates, variables, inventory and vault, without Python.
export type { Data, DataMap } from "../core/data.ts";
export { type Origin, type Problem, SpecwaveError } from "../core/errors.ts";
export { type MarkedText, maskText, type Secret, secret } from "../core/secret.ts";
export { parseAllYaml, parseYaml } from "../core/yaml/load.ts";
export type { AnsibleVersion as Release } from "../jinja/builtin.ts";
export { type ErrorKind, RenderError } from "../jinja/errors.ts";
export { loadConfig } from "./config.ts";
export { createEngine, type Engine, type EngineOptions, type VariablesInput } from "./engine.ts";
export type { HostSource } from "./hostvars.ts";
export type { Inventory } from "./inventory/inventory.ts";
export { type InventoryOptions, loadInventory } from "./inventory/load.ts";
export type { Plugin, RegisterOptions } from "./plugins.ts";
export type { Evaluated, OutputRead, Rendered, RenderOptions, Scope, ScopeOptions, VariableRead } from "./scope.ts";
export { engineSettings } from "./settings.ts";
export { loadVarsFile, type VarsFile } from "./vars-file.ts";
export { encryptVault } from "./vault/cipher.ts";
export { VaultPasswordError } from "./vault/errors.ts";
export { Keyring, openKeyring } from "./vault/keyring.ts";
