/** What a kind of name may look like. Whatever passes is one plain word to a shell, to systemd and to a package manager. */
export interface NameRule {
  readonly what: string;
  readonly pattern: RegExp;
  readonly hint: string;
}

export const SERVICE_NAME: NameRule = {
  what: "service name",
  pattern: /^[A-Za-z0-9][\w.-]{0,199}$/,
  hint: "use letters, digits, _ . and -, and start with a letter or a digit",
};

export const INSTANCE_NAME: NameRule = {
  what: "instance name",
  pattern: /^(?!(environment|secrets)$)[A-Za-z0-9][\w.-]{0,39}$/,
  hint: 'use at most 40 letters, digits, _ . and -, start with a letter or a digit, and avoid "environment" and "secrets"',
};

export const DIRECTIVE_NAME: NameRule = {
  what: "directive",
  pattern: /^[A-Z][A-Za-z0-9-]*$/,
  hint: "write it as systemd does, such as WorkingDirectory",
};

export const HOST_NAME: NameRule = {
  what: "host name or address",
  pattern: /^[\p{L}\p{N}_:][\p{L}\p{N}_.:%+-]{0,252}$/u,
  hint: "use letters, digits, _ . : and -, and start with a letter or a digit",
};

export const ACCOUNT_NAME: NameRule = {
  what: "user or group name",
  pattern: /^[A-Za-z_][\w.-]{0,31}$/,
  hint: "use at most 32 letters, digits, _ . and -, and start with a letter",
};

export const LOGIN_NAME: NameRule = {
  what: "login name",
  pattern: /^\w[\w.@+-]*$/,
  hint: "use letters, digits, _ . @ and -, and start with a letter or a digit",
};

// apt reads a final "-" as "remove this package".
export const PACKAGE_NAME: NameRule = {
  what: "package name",
  pattern: /^[A-Za-z0-9][\w.+:-]*(?<!-)$/,
  hint: "use letters, digits, _ . + and -, start with a letter or a digit, and do not end with -",
};

export const PACKAGE_VERSION: NameRule = {
  what: "package version",
  pattern: /^[A-Za-z0-9][\w.+~:^-]*(?<!-)$/,
  hint: 'give one exact version, such as "1.4.2" or "2:1.4.2-1", or latest',
};

export const FILE_PATH: NameRule = {
  what: "path on a host",
  pattern: /^(\/(?!\.\.?(\/|$))[\p{L}\p{N}_.@+=,:%~ -]{1,255})+$/u,
  hint: 'give an absolute path of letters, digits, spaces and _ . - @ + = , : % ~, with no ".." in it',
};

export const CAPABILITY: NameRule = {
  what: "capability",
  pattern: /^CAP_[A-Z_]+$/i,
  hint: "write it as capabilities(7) does, such as CAP_NET_BIND_SERVICE",
};

export const VARIABLE_NAME: NameRule = {
  what: "name for an environment variable",
  pattern: /^[A-Za-z_]\w*$/,
  hint: "systemd takes letters, digits and _, with no digit first",
};

export const ROLE_NAME: NameRule = {
  what: "role name",
  pattern: /^\w[\w.-]*(\/\w[\w.-]*)*$/,
  hint: "use letters, digits, _ . and -, and start with a letter or a digit",
};

export const refusal = (name: string, rule: NameRule): string => `${JSON.stringify(name)} is not a valid ${rule.what}`;
