// Stands in for a cloud's provider. Its resources hand on a cluster and a machine that you have already, and as with a
// real cloud, their outputs are unknown until they are created.
import * as pulumi from "@pulumi/pulumi";

const handOn: pulumi.dynamic.ResourceProvider = {
  create: async ({ given }) => ({ id: "1", outs: { given, ...given } }),
  update: async (_id, _old, { given }) => ({ outs: { given, ...given } }),
};

export class ManagedCluster extends pulumi.dynamic.Resource {
  declare readonly kubeconfig: pulumi.Output<string>;

  constructor(name: string, given: { kubeconfig: pulumi.Input<string> }) {
    super(handOn, name, { given, kubeconfig: undefined }, { additionalSecretOutputs: ["given", "kubeconfig"] });
  }
}

export class Machine extends pulumi.dynamic.Resource {
  declare readonly ip: pulumi.Output<string>;
  declare readonly sshPort: pulumi.Output<number>;
  declare readonly hostKey: pulumi.Output<string>;

  constructor(name: string, given: { ip: string; sshPort: number; hostKey: string }) {
    super(handOn, name, { given, ip: undefined, sshPort: undefined, hostKey: undefined });
  }
}
