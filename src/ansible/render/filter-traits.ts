/** What a render must know of a filter, by its name. */
interface Traits {
  /** Its results may differ from call to call. */
  readonly isUnsteady: boolean;
  /** Under 2.16 its text is not read back as a list or a dict. */
  readonly serializes: boolean;
  readonly namesType: boolean;
}

/** Names come from `map` too, so there could be no end to them. */
const MOST = 10_000;
const known = new Map<string, Traits>();

export function traitsOf(name: string): Traits {
  let traits = known.get(name);
  if (!traits) {
    traits = {
      isUnsteady: /(?:^|\.)(?:random|shuffle|password_hash|vault|strftime|expanduser|expandvars)$/.test(name),
      serializes: /^(?:ansible\.\w+\.)?(?:string|to_json|to_nice_json|to_yaml|to_nice_yaml)$/.test(name),
      namesType: name.endsWith("type_debug"),
    };
    if (known.size < MOST) known.set(name, traits);
  }
  return traits;
}
