/**
 * How many of the enclosing expressions would carry on with an undefined value, as `default` does. At zero, an
 * undefined variable fails the render, and so nobody needs to ask whether Ansible would have found it undefined.
 */
export const tolerance = { depth: 0 };

export function tolerantly<Input, Result>(evaluate: (input: Input) => Result, input: Input): Result {
  tolerance.depth++;
  try {
    return evaluate(input);
  } finally {
    tolerance.depth--;
  }
}
