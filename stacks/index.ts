import { Platform } from "specwave/pulumi";

// Deploys the file in this folder that has the Pulumi stack's name.
new Platform("platform");
