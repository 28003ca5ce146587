import { type BuiltinTable, builtin } from "../builtin.ts";
import { HTML_FILTERS } from "./html.ts";
import { NUMBER_FILTERS } from "./numbers.ts";
import { prettyPrint } from "./pprint.ts";
import { SELECT_FILTERS } from "./select.ts";
import { SEQUENCE_FILTERS } from "./sequences.ts";
import { SORTING_FILTERS } from "./sorting.ts";
import { TEXT_FILTERS } from "./text.ts";

/** Jinja2's filters, but for `random`, which Ansible replaces with its own. */
export const JINJA_FILTERS: BuiltinTable = {
  ...HTML_FILTERS,
  ...NUMBER_FILTERS,
  ...SELECT_FILTERS,
  ...SEQUENCE_FILTERS,
  ...SORTING_FILTERS,
  ...TEXT_FILTERS,
  pprint: builtin("", ({ release }, input) => prettyPrint(input, release)),
};
