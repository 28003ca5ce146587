const NAME = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const PREFIX = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

export const LABEL_RULE = 'use up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

/** As Kubernetes has it: a name, after an optional DNS prefix and "/". */
export function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || (slash <= 253 && PREFIX.test(key.slice(0, slash))));
}

export const isLabelValue = (value: string): boolean => value === "" || NAME.test(value);
