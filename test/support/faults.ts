export const SEED = Number(process.env.SEED ?? 1);

/** The whole matrix takes minutes, so only `FAULTS=all` runs it. Otherwise the seed picks every fourth step. */
export const STRIDE = process.env.FAULTS === "all" ? 1 : 4;
