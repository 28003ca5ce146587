import { nearest } from "../../core/suggest.ts";
import type { TemplateEnvironment } from "../environment.ts";
import type { Execution } from "../execute.ts";
import { ANY, variadic } from "../go/signature.ts";
import { GoRecord, type Members, type Value } from "../go/values.ts";
import { TemplateError } from "../syntax.ts";
import { base64 } from "./base64.ts";
import { builtins } from "./builtins.ts";
import { coll } from "./coll.ts";
import { conv } from "./conv.ts";
import { crypto } from "./crypto.ts";
import { data } from "./data.ts";
import type { Datasources } from "./datasource.ts";
import { envFunctions } from "./env.ts";
import { fileFunctions } from "./file.ts";
import { math } from "./math.ts";
import { netFunctions } from "./net.ts";
import { filepath, path } from "./path.ts";
import { random } from "./random.ts";
import { regexp } from "./regexp.ts";
import { semver } from "./semver.ts";
import { strings } from "./strings.ts";
import { test } from "./test.ts";
import { timeFunctions } from "./time.ts";
import { templateFunctions } from "./tmpl.ts";
import { uuid } from "./uuid.ts";

/** The members that are also global: `strings.ToUpper` is `toUpper`, and `data.JSONArray` is `jsonArray`. */
function aliases(namespace: Members, names: string): Members {
  const members = new Map(Object.entries(namespace).map(([name, member]) => [name.toLowerCase(), member]));
  return Object.fromEntries(
    names.split(" ").flatMap((name) => {
      const member = members.get(name.toLowerCase());
      return member ? [[name, member]] : [];
    }),
  );
}

/** Functions that exist, so that a branch which is not taken still parses, and fail when they are called. */
function refused(names: string, reason: string): Members {
  const refusal = variadic([], ANY, () => Promise.reject(new Error(`not supported, as ${reason}`)));
  return Object.fromEntries(names.split(" ").map((name) => [name, refusal]));
}

const CLOUD = "it asks a cloud's API; pass the value in an environment variable";
const CUE = "specwave has no CUE; use YAML or JSON";

const SHARED: Members = {
  ...builtins,
  ...aliases(strings, "replaceAll title toUpper toLower trimSpace indent quote shellQuote squote"),
  ...aliases(coll, "has dict keys values append prepend uniq reverse merge sort jsonpath jq flatten set unset"),
  ...aliases(conv, "join default"),
  ...aliases(math, "add sub mul div rem pow seq"),
  ...aliases(test, "assert fail required ternary kind isKind"),
  ...aliases(
    data,
    "json jsonArray yaml yamlArray toml csv csvByRow csvByColumn toJSON toJSONPretty toYAML toTOML toCSV",
  ),
  ...refused("aws gcp ec2meta ec2dynamic ec2tag ec2tags ec2region", CLOUD),
  ...refused("sockaddr", "it asks for the addresses of the machine that builds"),
  ...refused("cue toCUE", CUE),
  urlParse: conv.URL,
};

/** gomplate's functions for one rendering, and the value of `.` that it starts with. */
export function gomplate(
  host: TemplateEnvironment,
  execution: Execution,
  datasources: Datasources,
  file?: string,
): { functions: Members; context: Value } {
  const env = envFunctions(host, execution.taint);
  const context = new GoRecord("the template's context", { Env: env.Env }, "map[]");
  const tmpl = templateFunctions(execution, context, file);
  const lookups = refused("LookupIP LookupIPs LookupCNAME LookupSRV LookupSRVs LookupTXT", "it asks DNS");
  const namespaces: Record<string, Members> = {
    ...{ base64, coll, conv, crypto, env, filepath, math, path, random, regexp, semver, strings, test, tmpl, uuid },
    data: { ...data, ...refused("CUE ToCUE", CUE) },
    file: fileFunctions(host, () => datasources.hasReadSecret),
    net: { ...netFunctions(host.env), ...lookups },
  };
  let time: Value | undefined;
  const functions: Members = {
    ...SHARED,
    ...Object.fromEntries(
      Object.entries(namespaces).map(([name, members]) => [name, () => new GoRecord(name, members)]),
    ),
    ...datasources.functions(),
    // Finding the local zone is slow, so it waits until a template asks.
    time: () => {
      time ??= new GoRecord("time", timeFunctions(host.env));
      return time;
    },
    getenv: env.Getenv,
    tpl: tmpl.Inline,
  };
  return { functions, context };
}

/** What to write for the commonest functions of Helm's templates, and of older gomplates. */
const INSTEAD = new Map(
  Object.entries({
    toYaml: "toYAML",
    toJson: "toJSON",
    fromYaml: "yaml",
    fromJson: "json",
    nindent: "indent, on a line of its own",
    list: "coll.Slice",
    upper: "toUpper",
    lower: "toLower",
    replace: "replaceAll",
    hasKey: "has",
    b64enc: "base64.Encode",
    b64dec: "base64.Decode",
    sha256sum: "crypto.SHA256",
    requiredEnv: ".Env.NAME",
    bool: "conv.ToBool",
    contains: "strings.Contains",
    hasPrefix: "strings.HasPrefix",
    hasSuffix: "strings.HasSuffix",
    split: "strings.Split",
    splitN: "strings.SplitN",
    trim: "strings.Trim or trimSpace",
  }),
);

export function checkFunction(functions: Members, name: string, offset: number): void {
  if (Object.hasOwn(functions, name)) return;
  const other = INSTEAD.get(name) ?? nearest(name, Object.keys(functions));
  const hint = other ? `use ${other}` : "the functions are gomplate's, not Helm's";
  throw new TemplateError(`unknown function "${name}"`, offset, { hint });
}
