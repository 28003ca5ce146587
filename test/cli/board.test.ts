import assert from "node:assert/strict";
import { test } from "node:test";
import { Board } from "../../src/cli/print/board.ts";

function boardAfter(...events) {
  const board = new Board();
  for (const [unit, step, outcome, more] of events) board.take({ unit, step, outcome, ...more }, 0);
  return board;
}

test("the board groups hosts by their step, and drops what has ended", () => {
  const board = boardAfter(
    ["service:api", "probe", "started", { host: "web1" }],
    ["service:api", "update", "started"],
    ["service:api", "probe", "started", { host: "web2" }],
    ["service:api", "remove", "started", { host: "web3" }],
    ["service:api", "remove", "ok", { host: "web3" }],
    ["release:db", "create", "started"],
    ["release:db", "create", "failed"],
    ["release:db", "wait", "started"],
  );
  assert.deepEqual(board.lines({ columns: 80, rows: 10 }, 65_000), [
    "1m05s  service api  probe on web1, web2",
    "1 running, 1 failed",
  ]);
});

test("the board fits a small terminal, and passes on no control character", () => {
  const board = boardAfter(
    ["release:a", "wait", "started", { detail: "x\n\x1b[2Jy, and a good deal more" }],
    ["release:b", "create", "started"],
  );
  assert.deepEqual(board.lines({ columns: 32, rows: 2 }, 0), ["   0s  release a  wait: x \\u001…", "2 running"]);
  assert.deepEqual(board.lines({ columns: 4, rows: 0 }, 0), ["2 r…"]);
});

test("what a release waits for is a table beneath it, cut to the rows that are left", () => {
  const table = "Deployment/app/api\t0 of 1 ready\n  pod api-1\tPending\nJob/app/seed\tnot complete";
  const board = boardAfter(
    ["release:api", "wait", "started", { detail: "all of it", table }],
    ["release:api", "log", "ok", { detail: "api-1/main: starting" }],
  );
  assert.deepEqual(board.lines({ columns: 80, rows: 4 }, 0), [
    "   0s  release api  wait, 2 of 3 rows shown",
    "         Deployment/app/api  0 of 1 ready",
    "           pod api-1         Pending",
    "1 running",
  ]);
});
