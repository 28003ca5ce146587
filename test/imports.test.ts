import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { globSync } from "tinyglobby";
import ts from "typescript";
import { ALLOWED_CIRCLES, LAYOUT, MAY_LOAD_PULUMI, OPEN_TO_ALL } from "./layout.ts";
import { ROOT } from "./support/project.ts";

const SOURCE = join(ROOT, "src");

/** `isValue` is false for an import of types alone, and `isStatic` for `import()`. */
function importsOf(file) {
  const found = [];
  const add = ({ text }, isValue, isStatic) =>
    found.push({ file, target: text.startsWith(".") ? join(dirname(file), text) : text, isValue, isStatic });
  function visit(node) {
    if ((ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) && node.moduleSpecifier)
      add(node.moduleSpecifier, !(node.importClause?.isTypeOnly ?? node.isTypeOnly), true);
    else if (ts.isImportTypeNode(node)) add(node.argument.literal, false, false);
    else if (node.expression?.kind === ts.SyntaxKind.ImportKeyword && ts.isStringLiteral(node.arguments[0]))
      add(node.arguments[0], true, false);
    ts.forEachChild(node, visit);
  }
  visit(ts.createSourceFile(file, readFileSync(join(SOURCE, file), "utf8"), ts.ScriptTarget.Latest));
  return found;
}

const files = globSync("**/*.ts", { cwd: SOURCE }).sort();
const imports = files.flatMap(importsOf);
const ownImports = imports.filter(({ target }) => files.includes(target));

const isIn = (file, part) => file === `${part}.ts` || file.startsWith(`${part}/`);
const partOf = (file) => Object.keys(LAYOUT).find((part) => isIn(file, part));

/** The groups of nodes that all reach each other. */
function circlesIn(nodes, edgesOf) {
  const reach = new Map(
    nodes.map((node) => {
      const reached = new Set(edgesOf(node));
      for (const each of reached) for (const next of edgesOf(each)) reached.add(next);
      return [node, reached];
    }),
  );
  const circleOf = (node) => nodes.filter((other) => reach.get(node).has(other) && reach.get(other).has(node));
  return nodes.map(circleOf).filter((circle, index) => circle[0] === nodes[index]);
}

test("every source file is in a part of the layout, and every part has a file", () => {
  assert.deepEqual(
    files.filter((file) => !partOf(file)),
    [],
  );
  assert.deepEqual(
    Object.keys(LAYOUT).filter((part) => !files.some((file) => isIn(file, part))),
    [],
  );
});

test("a part imports only what its row lists", () => {
  const isAllowed = (from, to) =>
    from === to || LAYOUT[from].includes(to) || (OPEN_TO_ALL.includes(to) && from !== "core");
  const wrong = ownImports.filter(({ file, target }) => !isAllowed(partOf(file), partOf(target)));
  assert.deepEqual(
    wrong.map(({ file, target }) => `${file} imports ${target}`),
    [],
  );
});

test("no part imports one that imports it", () => {
  assert.deepEqual(
    circlesIn(Object.keys(LAYOUT), (part) => LAYOUT[part]),
    [],
  );
});

test("only the parts that drive Pulumi import it", () => {
  const wrong = imports.filter(
    ({ file, target }) => target.startsWith("@pulumi/") && !MAY_LOAD_PULUMI.some((part) => isIn(file, part)),
  );
  assert.deepEqual(
    wrong.map(({ file }) => file),
    [],
  );
});

test("no files import each other's values in a circle, but for the recursive grammar's", () => {
  const edges = new Map(files.map((file) => [file, []]));
  for (const { file, target, isValue, isStatic } of ownImports) if (isValue && isStatic) edges.get(file).push(target);
  const circles = circlesIn(files, (file) => edges.get(file));
  const isAllowed = (circle) =>
    circle.every((file) => isIn(file, "jinja/compile")) &&
    ALLOWED_CIRCLES.filter((file) => circle.includes(file)).length === 1;
  assert.deepEqual(
    circles.filter((circle) => !isAllowed(circle)),
    [],
  );
});

test("a command's file loads its work with at most one `import()`", () => {
  const loads = imports.filter(({ file, isValue, isStatic }) => isIn(file, "cli/commands") && isValue && !isStatic);
  const loaders = loads.map(({ file }) => file);
  assert.ok(loaders.includes("cli/commands/up.ts"));
  assert.deepEqual(
    loaders.filter((file, index) => loaders.indexOf(file) !== index),
    [],
  );
});
