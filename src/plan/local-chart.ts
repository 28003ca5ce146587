import { type ChartLocation, loadChart } from "../helm/charts/load.ts";
import type { LocalChart } from "../model/release.ts";

/**
 * The path of a private archive of a local chart, for a program that would otherwise read the folder itself.
 * It holds what Helm would be given: the dependencies, resolved and checked, and nothing that specwave wrote there.
 */
export async function packLocalChart(chart: LocalChart, location: ChartLocation): Promise<string> {
  return (await loadChart(chart, location)).path;
}
