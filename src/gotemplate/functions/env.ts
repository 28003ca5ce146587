import { type TemplateEnvironment, tryGetenv, tryGetVariable } from "../environment.ts";
import { decode, encode } from "../go/bytes.ts";
import { fn, STRING, variadic } from "../go/signature.ts";
import { type GoMap, typed } from "../go/values.ts";
import type { Taint } from "../taint.ts";
import { TEXT } from "./convert.ts";

const REFERENCE = /\$(?:\{([^}]*)\}|([*#$@!?\d-]|\w+)|\{)/g;

export function envFunctions(host: TemplateEnvironment, taint: Taint) {
  const getenv = (name: string): string => {
    const value = tryGetenv(host, decode(name)) ?? "";
    taint.noteVariable(decode(name), value);
    return encode(value);
  };
  return {
    Getenv: variadic([TEXT], STRING, (name, [fallback = ""]) => getenv(name) || fallback),
    ExpandEnv: fn([TEXT], (text) =>
      text.replace(REFERENCE, (_, braced?: string, bare?: string) => getenv(braced ?? bare ?? "")),
    ),
    HasEnv: fn([TEXT], (name) => tryGetVariable(host.env, decode(name)) !== undefined),
    Env: (): GoMap => {
      taint.environment ??= typed(
        "string",
        new Map(
          Object.entries(host.env).flatMap(([name, value]) =>
            value === undefined ? [] : [[encode(name), encode(value)]],
          ),
        ),
      );
      return taint.environment;
    },
  };
}
