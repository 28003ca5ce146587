import { readCsv, writeCsv } from "../formats/csv.ts";
import { writeJson } from "../formats/json.ts";
import { readToml, writeToml } from "../formats/toml.ts";
import { readYaml } from "../formats/yaml-read.ts";
import { writeYaml } from "../formats/yaml-write.ts";
import { ANY, fn, optionsThenInput, STRING, variadic } from "../go/signature.ts";
import { type GoFunction, listOf, nilIfEmpty, stringList, typed, typeOf, type Value } from "../go/values.ts";
import { TEXT, toText } from "./convert.ts";

/** The first document that is not empty. */
export function firstDocument(bytes: string): Value {
  const document = readYaml(bytes).find((each) => each !== null) ?? null;
  if (document instanceof Map && document.has("_public_key")) throw new Error("EJSON is not supported; use sops");
  return document;
}

function readMap(bytes: string): Value {
  const document = firstDocument(bytes) ?? new Map();
  if (!(document instanceof Map)) throw new Error(`expected a map, but got ${typeOf(document)}`);
  return document;
}

const readList = (bytes: string): Value => (bytes === "" ? [null] : listOf(firstDocument(bytes) ?? nilIfEmpty([])));

interface Table {
  readonly header: string[];
  readonly rows: string[][];
}

/** The arguments are `[delimiter] [header] text`. An empty header names the columns A, B, C. */
function readTable(args: readonly string[]): Table {
  const [first = ",", second] = args.slice(0, -1);
  const [delimiter, names] = second === undefined && first.length !== 1 ? [",", first] : [first, second];
  const rows = readCsv(args.at(-1) ?? "", delimiter);
  if (names === undefined) return { header: rows[0] ?? [], rows: rows.slice(1) };
  if (names !== "" || second !== undefined) return { header: names.split(delimiter), rows };
  const letters = (index: number): string => String.fromCharCode(65 + (index % 26)).repeat(1 + index / 26);
  return { header: rows[0]?.map((_, index) => letters(index)) ?? [], rows };
}

function columnsOf({ header, rows }: Table): string[] {
  const count = rows[0]?.length ?? 0;
  if (count > header.length) throw new Error("a row has more fields than the header");
  return header.slice(0, count);
}

function byRow(table: Table): Value {
  const columns = columnsOf(table);
  const maps = table.rows.map((row) =>
    typed("string", new Map(columns.map((name, index) => [name, row[index] ?? ""]))),
  );
  return nilIfEmpty(typed("map[string]string", maps));
}

function byColumn(table: Table): Value {
  const columns = columnsOf(table);
  const column = (name: string): Value =>
    stringList(table.rows.flatMap((row) => row.filter((_, index) => columns[index] === name)));
  return typed("[]string", new Map(columns.map((name) => [name, column(name)])));
}

const asRows = ({ header, rows }: Table): Value =>
  typed(
    "[]string",
    [header, ...rows].map((row) => nilIfEmpty(stringList(row))),
  );

export const readRows = (bytes: string): Value => asRows(readTable([bytes]));

const csvReader = (shape: (table: Table) => Value): GoFunction =>
  variadic([], STRING, (args) => shape(readTable(args)), { least: 1, most: 3 });

export const data = {
  JSON: fn([TEXT], readMap),
  JSONArray: fn([TEXT], readList),
  YAML: fn([TEXT], readMap),
  YAMLArray: fn([TEXT], readList),
  TOML: fn([TEXT], readToml),
  CSV: csvReader(asRows),
  CSVByRow: csvReader(byRow),
  CSVByColumn: csvReader(byColumn),
  ToJSON: fn([ANY], (value) => writeJson(value)),
  ToJSONPretty: fn([STRING, ANY], (indent, value) => writeJson(value, indent)),
  ToYAML: fn([ANY], writeYaml),
  ToTOML: fn([ANY], writeToml),
  ToCSV: optionsThenInput(([delimiter = ","], rows) => {
    if (typeof delimiter !== "string") throw new Error("the delimiter must be a string");
    return writeCsv(
      listOf(rows).map((row) => listOf(row).map(toText)),
      delimiter,
    );
  }),
};
