import * as pulumi from "@pulumi/pulumi";
import { messageOf } from "../core/errors.ts";
import { runError } from "./deferred.ts";

/**
 * Calls a function of specwave's provider. The engine cuts such a call off when a unit's failure ends the run, and gRPC's
 * stack trace would bury the cause. It fails all the same, as Pulumi deletes what a program that succeeds has not registered.
 */
export const invokeProvider = (token: string, args: pulumi.Inputs): ReturnType<typeof pulumi.runtime.invoke> =>
  pulumi.runtime.invoke(token, args).catch((error: unknown) => Promise.reject(runError(messageOf(error))));
