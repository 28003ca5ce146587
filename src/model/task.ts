import type { MarkedText } from "../core/secret.ts";
import type { PlannedPlaybook } from "./play.ts";
import type { Connection } from "./service.ts";
import type { Unit } from "./unit.ts";

export interface PlannedTask extends Unit {
  readonly kind: "task";
  /** A shell command, which is empty for a playbook. It holds no secret: those go in `environment`. */
  readonly run: string;
  readonly playbook?: PlannedPlaybook;
  /** Set with `playbook`. specwave's own provider runs it, and not Pulumi's command provider. */
  readonly engine?: "playbook";
  /** Relative to the project root; on a host, as written. */
  readonly dir?: string;
  readonly environment: Readonly<Record<string, MarkedText>>;
  /** The task runs again when one changes. */
  readonly triggers: readonly MarkedText[];
  /** Set when the command runs on a host of the inventory. */
  readonly host?: { readonly name: string; readonly connection: Connection };
}
