// Serves Pulumi's provider protocol.
import type * as Proto from "@pulumi/pulumi/proto/provider_pb.js";
import type { Struct } from "google-protobuf/google/protobuf/struct_pb.js";
import { problemsOf } from "../../core/errors.ts";
import { describeProblems } from "../../core/redact.ts";
import { VERSION } from "../../core/version.ts";
import { UnfinishedApply } from "../../lifecycle/lifecycle.ts";
import { nameProblems } from "../../lifecycle/problems.ts";
import { parseUrn } from "../../model/resource.ts";
import type { UnitKey } from "../../model/unit.ts";
import { fromSdk, loadGrpc } from "../internals.ts";
import { type Listener, listen, method } from "./grpc.ts";
import { type Properties, toOutputs } from "./record.ts";
import { addressOf, type Resources, type ShownPaths } from "./resources.ts";

const grpc = loadGrpc();
const proto = fromSdk<typeof Proto>("./proto/provider_pb");
const { ResourceProviderService } = fromSdk<{ ResourceProviderService: object }>("./proto/provider_grpc_pb");
const { PluginInfo } = fromSdk<typeof import("@pulumi/pulumi/proto/plugin_pb.js")>("./proto/plugin_pb");
const { Status } = fromSdk<typeof import("@pulumi/pulumi/proto/status_pb.js")>("./proto/status_pb");
const { Any } = fromSdk<typeof import("google-protobuf/google/protobuf/any_pb.js")>(
  "google-protobuf/google/protobuf/any_pb",
);
const { Empty } = fromSdk<{ Empty: new () => object }>("google-protobuf/google/protobuf/empty_pb");
const structs = fromSdk<{ Struct: typeof Struct }>("google-protobuf/google/protobuf/struct_pb");

const read = (struct: Struct | undefined): Properties => struct?.toJavaScript() ?? {};
const write = (properties: Properties): Struct => structs.Struct.fromJavaScript(properties as never);

/** An error that also has Pulumi record what was done before it. */
function toStatus(unit: UnitKey, error: unknown): object {
  const details = describeProblems(nameProblems(unit, problemsOf(error)));
  const metadata = new grpc.Metadata();
  if (error instanceof UnfinishedApply) {
    const partial = new proto.ErrorResourceInitFailed()
      .setId(error.deployed.metadata.id)
      .setProperties(write(toOutputs(error.deployed)))
      .setReasonsList([details]);
    const packed = new Any();
    packed.pack(partial.serializeBinary(), "pulumirpc.ErrorResourceInitFailed");
    const status = new Status().setCode(grpc.status.UNKNOWN).setMessage(details).setDetailsList([packed]);
    metadata.add("grpc-status-details-bin", Buffer.from(status.serializeBinary()));
  }
  return { code: grpc.status.UNKNOWN, details, metadata };
}

function toDiffResponse(paths: ShownPaths): Proto.DiffResponse {
  const { DIFF_SOME, DIFF_NONE } = proto.DiffResponse.DiffChanges;
  const { ADD, DELETE, UPDATE } = proto.PropertyDiff.Kind;
  const kinds = { add: ADD, delete: DELETE, update: UPDATE };
  const response = new proto.DiffResponse().setChanges(paths.size > 0 ? DIFF_SOME : DIFF_NONE).setHasdetaileddiff(true);
  for (const [path, kind] of paths)
    response.getDetaileddiffMap().set(path, new proto.PropertyDiff().setKind(kinds[kind]));
  return response;
}

function resourceMethods(resources: Resources): object {
  const step = <Request extends { getUrn(): string }, Response>(
    answer: (request: Request, urn: string) => Promise<Response>,
  ) =>
    method((request: Request) =>
      answer(request, request.getUrn()).catch((error) => {
        const { unit } = parseUrn(request.getUrn());
        if (unit === undefined) throw error;
        resources.noteFailure(unit, error);
        throw toStatus(unit, error);
      }),
    );
  return {
    check: step(async (request: Proto.CheckRequest, urn) => {
      const inputs = await resources.check(urn, read(request.getOlds()), read(request.getNews()));
      return new proto.CheckResponse().setInputs(write(inputs));
    }),
    diff: step(async (request: Proto.DiffRequest, urn) =>
      toDiffResponse(await resources.diff(urn, read(request.getOlds()), read(request.getNews()))),
    ),
    create: step(async (request: Proto.CreateRequest, urn) => {
      const outputs = await resources.apply(urn, {}, read(request.getProperties()), request.getPreview());
      const id = request.getPreview() ? "" : addressOf(urn).unit.replace(/^\w+:/, "");
      return new proto.CreateResponse().setId(id).setProperties(write(outputs));
    }),
    update: step(async (request: Proto.UpdateRequest, urn) => {
      const outputs = await resources.apply(
        urn,
        read(request.getOlds()),
        read(request.getNews()),
        request.getPreview(),
      );
      return new proto.UpdateResponse().setProperties(write(outputs));
    }),
    read: step(async (request: Proto.ReadRequest, urn) => {
      const outputs = await resources.read(urn, read(request.getProperties()), read(request.getInputs()));
      const response = new proto.ReadResponse();
      if (!outputs) return response;
      return response.setId(request.getId()).setProperties(write(outputs)).setInputs(request.getInputs());
    }),
    delete: step(async (request: Proto.DeleteRequest, urn) => {
      await resources.delete(urn, read(request.getProperties()), read(request.getOldInputs()));
      return new Empty();
    }),
  };
}

export interface ServerHooks {
  /** The engine asks running steps to stop. */
  cancel?(): void;
  /** Answers a function that the program calls, or leaves it to the provider. */
  invoke?(name: string, args: Properties): Properties | undefined | Promise<Properties | undefined>;
}

export function serveProvider(resources: Resources, hooks: ServerHooks): Promise<Listener> {
  return listen(ResourceProviderService, {
    ...resourceMethods(resources),
    getPluginInfo: method(() => new PluginInfo().setVersion(VERSION)),
    getSchema: method(() => new proto.GetSchemaResponse().setSchema(JSON.stringify({ name: "specwave" }))),
    configure: method(() => new proto.ConfigureResponse().setAcceptsecrets(true).setSupportspreview(true)),
    attach: method(() => new Empty()),
    cancel: method(() => {
      hooks.cancel?.();
      return new Empty();
    }),
    invoke: method(async (request: Proto.InvokeRequest) => {
      const [name, args] = [request.getTok(), read(request.getArgs())];
      const result = (await hooks.invoke?.(name, args)) ?? (await resources.invoke(name, args));
      return new proto.InvokeResponse().setReturn(write(result));
    }),
  });
}
