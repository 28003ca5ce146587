// A unit is built from the arguments as they were written. A transform may read them, and one that changes them is refused.
import { isDeepStrictEqual } from "node:util";
import type * as pulumi from "@pulumi/pulumi";
import { mapLeaves } from "../plan/inputs/values.ts";

type Subject = Pick<pulumi.ResourceTransformArgs, "type" | "name" | "props">;
type Result = { readonly props: pulumi.Inputs } | undefined;

/** Gives a component's own transforms, which call `onChange` when they change its arguments. Its children inherit them. */
export function watchTransforms(
  own: Omit<Subject, "props">,
  { transforms, transformations }: pulumi.ResourceOptions,
  onChange: () => void,
): Pick<pulumi.ResourceOptions, "transforms" | "transformations"> {
  function watch(subject: Subject): <Given extends Result>(result: Given) => Given {
    const before = subject.type === own.type && subject.name === own.name && mapLeaves(subject.props, (leaf) => leaf);
    return (result) => {
      if (before && !isDeepStrictEqual(before, result?.props ?? subject.props)) onChange();
      return result;
    };
  }
  return {
    transforms: transforms?.map((transform) => async (subject) => watch(subject)(await transform(subject))),
    transformations: transformations?.map((transform) => (subject) => watch(subject)(transform(subject))),
  };
}
