import { createRequire } from "node:module";
import type * as Grpc from "@grpc/grpc-js";

// The SDK's own gRPC stubs. They load in a fraction of the time that all of @pulumi/pulumi takes.
const requireFromSdk = createRequire(createRequire(import.meta.url).resolve("@pulumi/pulumi/package.json"));

/** A module of the Pulumi SDK (`./proto/provider_pb`) or one of its dependencies, in the copy that the SDK uses. */
export const fromSdk = <Module>(name: string): Module => requireFromSdk(name);

export const grpc: typeof Grpc = fromSdk("@grpc/grpc-js");

/** The limit that Pulumi's engine sets on its side. */
const LARGEST_MESSAGE = 400 * 1024 * 1024;

export interface Listener {
  readonly port: number;
  close(): void;
}

/** Serves on a free loopback port. The methods that are left out answer "unimplemented". */
export async function listen(service: object, methods: object): Promise<Listener> {
  const server = new grpc.Server({ "grpc.max_receive_message_length": LARGEST_MESSAGE });
  server.addService(service as Grpc.ServiceDefinition, methods as Grpc.UntypedServiceImplementation);
  const port = await new Promise<number>((resolve, reject) => {
    const credentials = grpc.ServerCredentials.createInsecure();
    server.bindAsync("127.0.0.1:0", credentials, (error, bound) => (error ? reject(error) : resolve(bound)));
  });
  return { port, close: () => server.forceShutdown() };
}

/** A gRPC method from a function. What it throws goes to the caller as it is. */
export function method<Request, Response>(
  answer: (request: Request) => Response | Promise<Response>,
): Grpc.handleUnaryCall<Request, Response> {
  return async (call, callback) => {
    try {
      callback(null, await answer(call.request));
    } catch (error) {
      callback(error as Grpc.ServiceError);
    }
  };
}
