import { fail } from "../../jinja/errors.ts";
import type { LookupTable } from "../lookup.ts";
import { config } from "./config.ts";
import { FILE_LOOKUPS } from "./files.ts";
import { GUARDED_LOOKUPS } from "./guarded.ts";
import { LIST_LOOKUPS } from "./lists.ts";
import { sequence } from "./sequence.ts";
import { TABLE_LOOKUPS } from "./tables.ts";
import { VARIABLE_LOOKUPS } from "./variables.ts";

export const LOOKUPS: LookupTable = {
  ...FILE_LOOKUPS,
  ...GUARDED_LOOKUPS,
  ...LIST_LOOKUPS,
  ...TABLE_LOOKUPS,
  ...VARIABLE_LOOKUPS,
  config,
  sequence,
  url: () =>
    fail("the url lookup is not supported: rendering never uses the network", "keep the text in a file of the project"),
};
