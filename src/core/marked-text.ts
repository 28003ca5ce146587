import { concatText, type MarkedText, secretText } from "./secret.ts";

export function sliceText({ text, secrets }: MarkedText, from: number, to: number = text.length): MarkedText {
  const inside = secrets.filter(([start, end]) =>
    start === end ? start >= from && start <= to : start < to && end > from,
  );
  return {
    text: text.slice(from, to),
    secrets: inside.map(([start, end]) => [Math.max(start, from) - from, Math.min(end, to) - from]),
  };
}

/** Rewrites the plain and the secret parts of a text one by one, so that each stays what it was. */
export function mapText(marked: MarkedText, rewrite: (part: string) => string): MarkedText {
  const parts: (MarkedText | string)[] = [];
  let done = 0;
  for (const [start, end] of marked.secrets) {
    parts.push(rewrite(marked.text.slice(done, start)), secretText(rewrite(marked.text.slice(start, end))));
    done = end;
  }
  return concatText([...parts, rewrite(marked.text.slice(done))]);
}

export function trimText(marked: MarkedText): MarkedText {
  const start = marked.text.length - marked.text.trimStart().length;
  return sliceText(marked, start, start + marked.text.trim().length);
}

export function joinText(parts: readonly MarkedText[], separator: string): MarkedText {
  return concatText(parts.flatMap((part, index) => (index === 0 ? [part] : [separator, part])));
}
