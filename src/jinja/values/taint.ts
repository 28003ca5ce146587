/**
 * Where secrets have flowed in the render under way. Rendering is synchronous, so one record serves: opening a secret
 * notes it here, wherever that happens, and no filter has to know.
 */
export const taint = {
  /** The expression being evaluated has read a secret. */
  raised: false,
  /** How many of the enclosing branches, loops and calls a secret decided. */
  branches: 0,
  /** The lists, dicts and namespaces that a secret has changed. */
  objects: undefined as Set<object> | undefined,
};

export function markSecret(object: object): void {
  taint.objects ??= new Set();
  taint.objects.add(object);
}

/** Call it after changing an object in place. */
export function noteChange(object: object): void {
  if (taint.raised || taint.branches > 0) markSecret(object);
}
