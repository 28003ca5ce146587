// The values that a chart takes, its subcharts' included.
import { isPlainObject } from "../../core/data.ts";
import { messageOf, SpecwaveError } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import type { ChartFiles } from "../../helm/charts/archive.ts";
import { parseChartYaml } from "../../helm/charts/folder.ts";
import { shapeOfSchema } from "./from-schema.ts";
import { addUse, usesIn, type ValuesUse } from "./from-templates.ts";
import { shapeOfValues } from "./from-values.ts";
import { either, openMap, type Shape, withSchema } from "./shape.ts";

export interface ChartShape extends Shape {
  /** Its templates read the top level by keys that they compute. */
  readonly readsAll: boolean;
}

interface Subchart {
  readonly name: string;
  readonly isLibrary: boolean;
  readonly files: ChartFiles;
}

function subchartsOf(files: ChartFiles, label: string): Subchart[] {
  const folders = [...files.keys()].flatMap((path) => /^(charts\/[^/]+\/)Chart\.yaml$/.exec(path)?.[1] ?? []);
  return folders.map((folder) => {
    const own = [...files].flatMap(([path, bytes]) =>
      path.startsWith(folder) ? [[path.slice(folder.length), bytes] as const] : [],
    );
    const { name, type } = parseChartYaml(files.get(`${folder}Chart.yaml`), `${label}/${folder}Chart.yaml`);
    return { name: String(name), isLibrary: type === "library", files: new Map(own) };
  });
}

const templateUses = (files: ChartFiles): ValuesUse[] =>
  [...files].flatMap(([path, bytes]) => (/^(templates\/|values\.yaml$)/.test(path) ? usesIn(bytes.toString()) : []));

function readSchema(bytes: Buffer, file: string): Shape {
  const text = decodeText(bytes, file);
  try {
    return shapeOfSchema(JSON.parse(text || "{}"));
  } catch (error) {
    throw new SpecwaveError({ at: { file }, message: `this is not valid JSON: ${messageOf(error)}` });
  }
}

export function chartShape(files: ChartFiles, label: string): ChartShape {
  const [values, schema] = [files.get("values.yaml"), files.get("values.schema.json")];
  const found = values ? shapeOfValues(decodeText(values, `${label}/values.yaml`), `${label}/values.yaml`) : openMap();
  const fields = found.fields ?? new Map<string, Shape>();
  const subcharts = subchartsOf(files, label);
  const { dependencies } = parseChartYaml(files.get("Chart.yaml"), `${label}/Chart.yaml`);
  const listed = Array.isArray(dependencies) ? dependencies.filter(isPlainObject) : [];

  for (const subchart of subcharts.filter(({ isLibrary }) => !isLibrary)) {
    const aliases = listed.filter(({ name }) => name === subchart.name).map(({ alias, name }) => String(alias ?? name));
    for (const key of aliases.length > 0 ? aliases : [subchart.name])
      fields.set(key, either(fields.get(key) ?? {}, chartShape(subchart.files, `${label}/charts/${subchart.name}`)));
  }
  for (const key of listed.map(({ alias, name }) => String(alias ?? name))) if (!fields.has(key)) fields.set(key, {});
  // Helm hands `global` to every subchart, and takes `tags` and each `condition` itself.
  fields.set("global", either(fields.get("global") ?? {}, openMap()));
  if (listed.some(({ tags }) => tags)) fields.set("tags", either(fields.get("tags") ?? {}, openMap()));
  const conditions = listed.flatMap(({ condition = "" }) => String(condition).split(",").filter(Boolean));
  const uses = [
    ...conditions.map((path) => ({ path: path.trim().split("."), isWhole: false })),
    ...[files, ...subcharts.filter(({ isLibrary }) => isLibrary).map((each) => each.files)].flatMap(templateUses),
  ];
  for (const use of uses) addUse(found, use);
  const shape = schema ? withSchema(readSchema(schema, `${label}/values.schema.json`), found) : found;
  return { ...shape, readsAll: uses.some(({ path }) => path.length === 0) };
}
