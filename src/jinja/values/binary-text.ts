import { fail } from "../errors.ts";
import { PyObject } from "./value.ts";

function refuse(): never {
  return fail("these bytes are not valid utf-8", "binary data can only go on to b64encode or a hash filter");
}

/**
 * What `b64decode` gives for bytes that are not UTF-8. Python smuggles them in a string, as lone surrogates.
 * Node would write those as U+FFFD, so here the bytes are kept apart, and any use of them as text is refused.
 */
export class BinaryText extends PyObject {
  readonly typeName = "str";

  constructor(readonly bytes: Uint8Array) {
    super();
  }

  override truthy(): boolean {
    return true;
  }
  override equals(other: unknown): boolean {
    return other instanceof BinaryText && Buffer.compare(this.bytes, other.bytes) === 0;
  }

  override readonly str = refuse;
  override readonly repr = refuse;
  override readonly length = refuse;
  override readonly iterate = refuse;
  override readonly attribute = refuse;
  override readonly item = refuse;
  override readonly operate = refuse;
}
