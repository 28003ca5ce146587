import type * as Grpc from "@grpc/grpc-js";
import { loadGrpc } from "../internals.ts";

/** The limit that Pulumi's engine sets on its side. */
const LARGEST_MESSAGE = 400 * 1024 * 1024;

export interface Listener {
  readonly port: number;
  close(): void;
  /** Takes no more calls, and waits until those under way are answered. */
  drain(): Promise<void>;
}

/** Serves on a free loopback port. The methods that are left out answer "unimplemented". */
export async function listen(service: object, methods: object): Promise<Listener> {
  const grpc = loadGrpc();
  const server = new grpc.Server({ "grpc.max_receive_message_length": LARGEST_MESSAGE });
  server.addService(service as Grpc.ServiceDefinition, methods as Grpc.UntypedServiceImplementation);
  const port = await new Promise<number>((resolve, reject) => {
    const credentials = grpc.ServerCredentials.createInsecure();
    server.bindAsync("127.0.0.1:0", credentials, (error, bound) => (error ? reject(error) : resolve(bound)));
  });
  return {
    port,
    close: () => server.forceShutdown(),
    drain: () => new Promise((resolve) => server.tryShutdown(() => resolve())),
  };
}

/** Makes a gRPC method of a function. What the function throws goes to the caller as it is. */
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
