import type { TemplateEnvironment } from "../environment.ts";
import type { Address } from "./address.ts";
import { type Content, MissingError } from "./content.ts";
import { basicAuthorization } from "./network.ts";
import { contentOf, describeStatus, send } from "./request.ts";

export async function readHttp(
  { url, username, password = "" }: Address,
  { env }: TemplateEnvironment,
): Promise<Content> {
  // The query is cut by hand: writing it again could respell it, and break a signed URL.
  const [, location = "", query = ""] = /^([^?#]*)\??([^#]*)/.exec(url) ?? [];
  const kept = query.split("&").filter((pair) => pair !== "" && !pair.startsWith("type="));
  const target = location.replace(/\/\/[^/]*@/, "//") + (kept.length > 0 ? `?${kept.join("&")}` : "");
  const headers = username === undefined ? undefined : { authorization: basicAuthorization(username, password) };
  const reply = await send({ url: target, headers }, env);
  if (reply.status === 404) throw new MissingError(describeStatus(reply));
  if (reply.status >= 300) throw new Error(describeStatus(reply));
  return contentOf(reply);
}
