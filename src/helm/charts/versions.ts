import { runCache, writeScratch } from "../../core/scratch.ts";
import { HelmError } from "../../model/helm-error.ts";
import { runHelm } from "../run.ts";
import { packChart } from "./archive.ts";

const JUDGE = new Map([
  ["Chart.yaml", Buffer.from("apiVersion: v2\nname: versions\nversion: 1.0.0\n")],
  ["templates/answer.yaml", Buffer.from("fits: {{ semverCompare .Values.range .Values.version }}\n")],
]);

const answers = runCache<Promise<boolean>>();

/** Whether a version lies in a range. Helm is asked, as its ranges differ from npm's. An invalid range holds nothing. */
export async function fits(version: string, range: string): Promise<boolean> {
  if (version === range) return true;
  if (range === "") return false;
  return answers([version, range], async () => {
    const args = ["template", "--values=-", writeScratch(".tgz", await packChart(JUDGE))];
    try {
      return (await runHelm(args, { input: JSON.stringify({ version, range }) })).includes("fits: true");
    } catch (error) {
      if (error instanceof HelmError && error.output.includes("error calling semverCompare")) return false;
      throw error;
    }
  });
}
