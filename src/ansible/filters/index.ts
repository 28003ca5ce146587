import { type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import { defined } from "../../jinja/values/value.ts";
import { COMBINATORIC_FILTERS } from "./combinatorics.ts";
import { passwordHash } from "./crypt/password-hash.ts";
import { DATE_FILTERS } from "./dates.ts";
import { DESERIALIZING_FILTERS } from "./deserialize.ts";
import { ENCODING_FILTERS } from "./encoding.ts";
import { ADDRESS_FILTERS } from "./ip/index.ts";
import { compileQuery } from "./jmespath/query.ts";
import { LOGIC_FILTERS } from "./logic.ts";
import { MATH_FILTERS } from "./math.ts";
import { PATH_FILTERS } from "./paths.ts";
import { RANDOM_FILTERS } from "./random.ts";
import { REGEX_FILTERS } from "./regex.ts";
import { SERIALIZING_FILTERS } from "./serialize.ts";
import { SERVICE_FILTERS } from "./services.ts";
import { SET_FILTERS } from "./sets.ts";
import { STRUCTURE_FILTERS } from "./structures.ts";
import { TEXT_FILTERS } from "./text.ts";
import { URL_FILTERS } from "./urls.ts";
import { VAULT_FILTERS } from "./vault.ts";

const jsonQuery = builtin("expr", ({ release }, input, query) =>
  compileQuery(needText(query, "the query"), release)(defined(input)),
);

export const ANSIBLE_FILTERS: BuiltinTable = {
  ...ADDRESS_FILTERS,
  ...COMBINATORIC_FILTERS,
  ...DATE_FILTERS,
  ...DESERIALIZING_FILTERS,
  ...ENCODING_FILTERS,
  ...LOGIC_FILTERS,
  ...MATH_FILTERS,
  ...PATH_FILTERS,
  ...RANDOM_FILTERS,
  ...REGEX_FILTERS,
  ...SERIALIZING_FILTERS,
  ...SERVICE_FILTERS,
  ...SET_FILTERS,
  ...STRUCTURE_FILTERS,
  ...TEXT_FILTERS,
  ...URL_FILTERS,
  ...VAULT_FILTERS,
  password_hash: passwordHash,
  json_query: jsonQuery,
  "community.general.json_query": jsonQuery,
};
