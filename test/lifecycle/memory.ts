import { SpecwaveError } from "../../src/core/errors.ts";
import { diffUnits } from "../../src/lifecycle/diff.ts";
import { Lifecycle } from "../../src/lifecycle/lifecycle.ts";
import { PartialFailure } from "../../src/model/handler.ts";
import { keyOf } from "../../src/model/unit.ts";
import { tempProject } from "../support/project.ts";

/** A unit for the handler below. `objects` is all that it deploys, and a name that starts with `data` holds data. */
export const unit = (id, objects, more = {}) => ({
  kind: "service",
  id,
  labels: {},
  needs: [],
  protect: false,
  objects,
  ...more,
});

/** A handler whose real things are entries of `world`, each with its objects and its owner. */
function handlerOn(world) {
  return {
    digestInputs: async ({ objects, triggers }) => [objects, triggers],
    renderSnapshot: async ({ objects }) => objects,
    async findExisting({ id }, { owner }) {
      const found = world.get(id);
      return (
        found && {
          snapshot: found.objects,
          ours: found.owner === owner,
          foreign: Boolean(found.owner) && found.owner !== owner,
        }
      );
    },
    async effects({ id }, _state, { after }) {
      const leaving = Object.keys(world.get(id)?.objects ?? {}).filter((name) => !(name in after));
      const starting = (word) => leaving.filter((name) => name.startsWith(word));
      return { deletions: starting("data"), kept: starting("kept"), notes: [] };
    },
    pendingWork: () => [],
    async apply({ id, objects, fails }, _state, { owner }) {
      if (fails === "early") throw new SpecwaveError("it failed early");
      world.set(id, { objects, owner });
      if (fails) throw new PartialFailure([{ message: "it failed halfway" }], { id });
      return { id };
    },
    readLive: async (state) => ({ state, live: world.get(state.id)?.objects ?? {} }),
    remove: async ({ id }) => void world.delete(id),
  };
}

/** A stack whose state and real things are in memory. Each method is a run of its own, on the real lifecycle. */
export class MemoryStack {
  records = new Map();

  constructor({ stack = "dev", world = new Map(), root = tempProject() } = {}) {
    Object.assign(this, { stack, world, root });
  }

  lifecycle(options = {}) {
    const settings = {
      root: this.root,
      signal: new AbortController().signal,
      options,
      allowOlder: options.allowOlder,
      note() {},
      event() {},
    };
    return new Lifecycle(settings, async () => handlerOn(this.world));
  }

  address(key) {
    return { project: "shop", stack: this.stack, unit: key };
  }

  diff(units, { unmatched, ...options } = {}, lifecycle = this.lifecycle(options)) {
    const keys = units.map(keyOf);
    lifecycle.declare({ units: keys, unmatched });
    const leaving = [...this.records.keys()].filter((key) => !keys.includes(key));
    return diffUnits(lifecycle, { project: "shop", stack: this.stack, units, leaving, records: this.records });
  }

  async actions(units, options) {
    return Object.fromEntries((await this.diff(units, options)).changes.map((change) => [change.unit, change.action]));
  }

  /** `meanwhile` runs between the diff and the apply. */
  async up(units, { meanwhile, ...options } = {}) {
    const lifecycle = this.lifecycle(options);
    const { changes, prepared } = await this.diff(units, options, lifecycle);
    meanwhile?.();
    for (const { unit: key } of changes) {
      const [desired, old] = [prepared.get(key), this.records.get(key)?.deployed];
      if (!desired) {
        await lifecycle.remove(this.address(key), old);
        this.records.delete(key);
        continue;
      }
      try {
        this.records.set(key, { desired, deployed: await lifecycle.apply(this.address(key), desired, old) });
      } catch (error) {
        if (error.deployed) this.records.set(key, { desired, deployed: error.deployed });
        throw error;
      }
    }
  }
}
