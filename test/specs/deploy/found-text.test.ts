import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { maskText, plainText } from "../../../src/core/secret.ts";
import { markLike } from "../../../src/specs/deploy/found-text.ts";
import { mergeLines, splitLines } from "../../../src/specs/deploy/merge-lines.ts";

function shown(role, known, typed, mode = "0644") {
  const file = { role, path: "/f", content: plainText(known), mode, owner: "root", group: "root" };
  return maskText(markLike(`${known}${typed}\n`, "0644", file), () => "*").slice(known.length, -1);
}

test("a line typed into a public file shows only as far as it cannot be a secret", () => {
  const expected = {
    "rate=999": "rate=999",
    "mode = careful": "mode = careful",
    "debug: true": "debug: true",
    "# hotfix": "# hotfix",
    "upstream=swordfish": "upstream=*",
    "password=swordfish": "password=*",
    "pin=1234": "pin=*",
    '  "apiKey": "abc"': '  "apiKey": *',
    "mode=a8F3kq0Zp1Lm77": "mode=*",
    "mode=db://app:pw1@db": "mode=*",
    "requirepass abc": "*",
    "user bob Tr0ub4dor": "*",
    "secret: |\n  abc": "secret: *\n*",
    "c3dvcmRmaXNoIQ==": "*",
  };
  const known = "rate=1\nmode=fast\npassword=changeme\n";
  assert.deepEqual(
    Object.fromEntries(Object.keys(expected).map((line) => [line, shown("file", known, line)])),
    expected,
  );
  assert.equal(shown("file", known, "rate=999", "0600"), "*");
});

test("a command or a variable typed into a unit never shows", () => {
  const typed = "LimitNOFILE=4096\nExecStart=\nExecStart=/bin/api -p abc\nEnvironment=DB=abc\nSetCredential=a:abc";
  const masked = "LimitNOFILE=4096\nExecStart=\nExecStart=*\nEnvironment=DB=*\nSetCredential=*";
  assert.equal(shown("unit", "[Service]\nExecStart=/bin/api\n", typed), masked);
});

test("a public variable with a secret's name is masked once someone sets it by hand", () => {
  assert.equal(
    shown("environment", "LOG=info\nAPI_TOKEN=none\n", "LOG=debug\nAPI_TOKEN=abc"),
    "LOG=debug\nAPI_TOKEN=*",
  );
});

test("splitting a merged text gives each host's text back", () => {
  const text = fc
    .array(fc.constantFrom("a\n", "b\n", "[main] c\n", "\n"), { maxLength: 6 })
    .map((lines) => `(head)\n${lines.join("")}`);
  const splitsBack = fc.property(fc.array(text, { minLength: 1, maxLength: 7 }), (files) => {
    const texts = new Map(files.map((file, index) => [`web${index}`, file]));
    assert.deepEqual(
      splitLines(mergeLines(texts), [...texts.keys()], () => true),
      texts,
    );
  });
  fc.assert(splitsBack, { seed: 1, numRuns: 300 });
});
