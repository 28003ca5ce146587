import type * as pulumi from "@pulumi/pulumi";
import type { TaskConfig } from "../plan/schema.ts";
import type { ServicesConfig } from "../specs/build/schema.ts";
import { type Fields, UnitComponent, type WithOutputs } from "./unit-component.ts";

/** A task's fields. With `host`, `inventory` says where that host is found. */
export type TaskArgs = WithOutputs<TaskConfig & Partial<Pick<ServicesConfig, "inventory" | "ssh">>>;

/**
 * A command that runs again when it, its `triggers` or a unit that it needs changes.
 * @example new Task("migrate", { run: "./migrate.sh", needs: { releases: { "postgres@data": {} } } });
 */
export class Task extends UnitComponent {
  constructor(name: string, args: TaskArgs, options: pulumi.ComponentResourceOptions = {}) {
    super("Task", { kind: "task", id: name }, args, options);
  }

  protected asStack(name: string, { inventory, ssh, ...task }: Fields): object {
    return { services: inventory && { inventory, ssh }, tasks: { [name]: task } };
  }
}
