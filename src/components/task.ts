import type * as pulumi from "@pulumi/pulumi";
import type { ServicesConfig, TaskConfig } from "../model/config.ts";
import { callSiteOf } from "./call-site.ts";
import { taskResults } from "./results.ts";
import type { HostArgs, TaskResults, UnitArgs, WithOutputs } from "./types.ts";
import { type Fields, UnitComponent } from "./unit-component.ts";

/** A task's fields. With `host`, `inventory` or `hosts` says where that host is found. */
export interface TaskArgs
  extends UnitArgs,
    HostArgs,
    WithOutputs<
      { run: string } & Pick<TaskConfig, "dir" | "environment" | "triggers" | "host" | "labels"> &
        Pick<ServicesConfig, "inventory" | "ssh">
    > {}

/**
 * A command that runs again when it, its `triggers` or a unit that it needs changes.
 * @example new Task("migrate", { run: "./migrate.sh", needs: [database] });
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the constructor defines each of the results.
export class Task extends UnitComponent {
  constructor(name: string, args: TaskArgs, options: pulumi.ComponentResourceOptions = {}) {
    function asStack({ inventory, hosts, ssh, ...task }: Fields, written: (fields: Fields) => Fields): object {
      const services = inventory || hosts ? written({ inventory, hosts, ssh }) : undefined;
      return { services, tasks: { [name]: written(task) } };
    }
    super(
      "Task",
      { kind: "task", id: name, realId: name, site: callSiteOf(new.target), asStack },
      { ...args },
      options,
    );
    taskResults(this, this.unit, this.register);
  }
}

export interface Task extends Omit<TaskResults, "unit"> {}
