import { array } from "zod/mini";
import { needed } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

const USUAL_PRIORITY = 50;

export default defineModule({
  args: p.object({
    name: p.text,
    path: p.path,
    link: p.maybePath,
    priority: p.maybeWhole,
    state: p.fallback(p.choice(["selected", "present", "auto", "absent"]), "selected"),
    subcommands: p.optional(array(p.object({ name: p.text, path: p.text, link: p.text }))),
  }),
  aliases: { slaves: "subcommands" },
  async run({ args, host }) {
    const { name, path, state, subcommands } = args;
    const change = (...words: string[]): Promise<unknown> => host.change(["update-alternatives", ...words]);
    const { stdout } = await host.run(["update-alternatives", "--display", name]);
    const [own, priority] =
      stdout
        .split(/^(?=\/)/m)
        .map((entry) => /^(\S+) - (?:family \S+ )?priority (-?\d+).*/s.exec(entry) ?? [])
        .filter(([, each]) => each === path)
        .map(([whole, , number]) => [whole, Number(number)] as const)[0] ?? [];
    if (state === "absent") return void (own && (await change("--remove", name, path)));
    const slaves = [...(own ?? "").matchAll(/^\s+(?:slave|follower) (\S+): (.*)$/gm)]
      .map(([, slave, target]) => `${slave} ${target}`)
      .sort();
    const hasOtherSlaves =
      subcommands &&
      subcommands
        .map((each) => `${each.name} ${each.path}`)
        .sort()
        .join() !== slaves.join();
    if (!own || (args.priority ?? priority) !== priority || hasOtherSlaves) {
      if (!(await host.stat(path, { follow: true }))) fail(`Specified path ${path} does not exist`);
      const link = needed(args.link ?? /^\s*link \S+ is (.*)$/m.exec(stdout)?.[1], "link");
      await change(
        "--install",
        link,
        name,
        path,
        String(args.priority ?? priority ?? USUAL_PRIORITY),
        ...(subcommands ?? []).flatMap((each) => ["--slave", each.link, each.name, each.path]),
      );
    }
    if (state === "selected" && /link currently points to (.*)$/m.exec(stdout)?.[1] !== path)
      await change("--set", name, path);
    if (state === "auto" && /manual/.test(stdout.split("\n")[0] ?? "")) await change("--auto", name);
  },
});
