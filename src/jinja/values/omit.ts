import { PyObject } from "./value.ts";

class Omit extends PyObject {
  readonly typeName = "_OmitType";

  override repr(): string {
    return "<<Omit>>";
  }
  override hashKey(): string {
    return "\ud800o";
  }
}

/** `omit` under 2.20. It prints as nothing, and is left out of a printed list or dict. */
export const OMIT: PyObject = new Omit();
