import { readTemplate } from "../../core/install.ts";
import type { CommandSpec } from "../command.ts";

export const command: CommandSpec = {
  summary: "print a script that makes a shell complete specwave's commands",
  arguments: [{ name: "<shell>", description: "the shell", choices: ["bash", "zsh", "fish"] }],
  options: [],
  examples: [
    "source <(specwave completion bash)",
    "specwave completion fish >~/.config/fish/completions/specwave.fish",
  ],
  run(_, [shell]) {
    process.stdout.write(readTemplate(`completion/specwave.${shell}`));
    return 0;
  },
};
