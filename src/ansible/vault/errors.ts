import { SpecwaveError } from "../../core/errors.ts";

/** There is no vault password, it cannot be read, or none fits. This says nothing about the project's own files. */
export class VaultPasswordError extends SpecwaveError {
  override name = "VaultPasswordError";
}
