import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ src: p.path }),
  aliases: { path: "src" },
  async run({ args: { src }, host }) {
    const bytes = (await host.readBytes(src)) ?? fail(`file not found: ${src}`);
    return { content: bytes.toString("base64"), encoding: "base64", source: src };
  },
});
