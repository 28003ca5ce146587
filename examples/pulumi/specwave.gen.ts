// Written by `specwave types`. Run that again after a change to a chart or an inventory.
// Sources: {"charts":{"app":{"name":"../charts/app","isNamed":true}},"repositories":{},"inventories":[]}
import type { Chart, ChartValue, SetValue } from "specwave";

/** The charts, for a release's `chart`. Its values are then checked. */
export const charts = {
  app: { name: "../charts/app" } as Chart<AppValues>,
};

/** The groups of the inventories. */
export const groups = {
} as const;

/** Each variable, as the Jinja that reads it. */
export const vars = {
} as const;

export interface AppValues {
  replicaCount?: ChartValue<number>;
  image?: ChartValue<AppValuesImage>;
  /** Environment variables, through a ConfigMap and a Secret. */
  config?: ChartValue<{ readonly [key: string]: SetValue | undefined }>;
  secrets?: ChartValue<{ readonly [key: string]: SetValue | undefined }>;
  global?: ChartValue<{ readonly [key: string]: SetValue | undefined }>;
}

export interface AppValuesImage {
  repository?: ChartValue<string>;
  tag?: ChartValue<string>;
}
