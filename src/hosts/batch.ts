import { setImmediate as nextTurn } from "node:timers/promises";
import type { Host } from "./host.ts";
import type { RemoteShell } from "./shell.ts";

interface Batch<Question, Answer> {
  readonly questions: Question[];
  readonly answers: Promise<readonly Answer[]>;
  isSent: boolean;
}

/**
 * Makes a function that asks a host one question, from one that asks it many. Questions that come up during the login,
 * or while the batch before them is under way, travel together. No answer is older than its question.
 */
export function batched<Question, Answer>(
  askAll: (host: Host, questions: readonly Question[]) => Promise<readonly Answer[]>,
): (host: Host, question: Question) => Promise<Answer> {
  const latest = new WeakMap<RemoteShell, Batch<Question, Answer>>();

  function begin(host: Host, earlier: Batch<Question, Answer> | undefined): Batch<Question, Answer> {
    const send = async (): Promise<readonly Answer[]> => {
      await Promise.allSettled([earlier?.answers]);
      await nextTurn();
      batch.isSent = true;
      return askAll(host, batch.questions);
    };
    const batch: Batch<Question, Answer> = { questions: [], isSent: false, answers: send() };
    return batch;
  }

  return async (host, question) => {
    const shell = await host.connect();
    const known = latest.get(shell);
    const batch = known && !known.isSent ? known : begin(host, known);
    latest.set(shell, batch);
    const index = batch.questions.push(question) - 1;
    return (await batch.answers)[index] as Answer;
  };
}
