import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";

/** The compiler as an editor has it, on some files of a project. */
export function openCompiler(project, names, compilerOptions) {
  const files = names.map((name) => join(project, name));
  const { options } = ts.convertCompilerOptionsFromJson({ ...compilerOptions, noErrorTruncation: true }, project);
  const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCompilationSettings: () => options,
    getCurrentDirectory: () => project,
    getDefaultLibFileName: ts.getDefaultLibFilePath,
    getScriptFileNames: () => files,
    getScriptVersion: () => "1",
    getScriptSnapshot: (path) => ts.ScriptSnapshot.fromString(ts.sys.readFile(path) ?? ""),
  });
  const errors = ts.getPreEmitDiagnostics(service.getProgram()).map(({ file, start, messageText }) => ({
    place: `${file?.fileName.replace(`${project}/`, "")}:${file && file.getLineAndCharacterOfPosition(start).line + 1}`,
    message: ts.flattenDiagnosticMessageText(messageText, " "),
  }));
  const hoverAt = (name, offset) =>
    ts.displayPartsToString(service.getQuickInfoAtPosition(join(project, name), offset)?.documentation);
  return { errors, hoverAt };
}

/** Compiles test/cases/types in a project, and gives all that is not as its comments say. */
export function checkTypes(project, compilerOptions) {
  const { errors, hoverAt } = openCompiler(project, ["uses.ts", "mistakes.ts"], compilerOptions);
  const [uses, mistakes] = ["uses.ts", "mistakes.ts"].map((name) => readFileSync(join(project, name), "utf8"));
  const expected = mistakes.split("\n").flatMap((line, index) => {
    const pattern = /; \/\/ (.+)$/.exec(line)?.[1];
    return pattern ? { place: `mistakes.ts:${index + 1}`, pattern: new RegExp(pattern), line } : [];
  });
  const marks = [...uses.matchAll(/\/\*\?\*\/ (\w+)(?=[:(.,;\]])/g)];
  assert.ok(expected.length > 30 && marks.length > 30);
  const meets = (error, { place, pattern }) => error.place === place && pattern.test(error.message);
  return {
    unexpected: errors.filter((error) => !expected.some((each) => meets(error, each))),
    compiled: expected.filter((each) => !errors.some((error) => meets(error, each))).map(({ line }) => line),
    withoutHover: marks.filter(({ index }) => !hoverAt("uses.ts", index + 6)).map(([, name]) => name),
  };
}
