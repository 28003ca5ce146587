import { canonicalJson } from "../core/data.ts";
import { sha256 } from "../core/hash.ts";

/** Asks each question once a run, so that the apply renders nothing again and acts on what the diff saw. */
export class Answers {
  private readonly known = new Map<string, Promise<unknown>>();

  once<Answer>(question: readonly unknown[], ask: () => Promise<Answer>): Promise<Answer> {
    const id = sha256(canonicalJson(question));
    const answer = (this.known.get(id) as Promise<Answer> | undefined) ?? ask();
    this.known.set(id, answer);
    return answer;
  }
}
