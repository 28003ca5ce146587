import type { Problem } from "../core/errors.ts";
import {
  type Checkout,
  compareRepository,
  type Kinship,
  mergeRepositories,
  otherRepository,
  type Repository,
  tryReadCheckout,
} from "./repository.ts";

/** Keeps one repository from changing or removing the units of another that has the same project name. */
export class Ownership {
  private checkout: Promise<Checkout | undefined> | undefined;
  private readonly verdicts = new Map<string, Promise<Kinship>>();

  /** Set once the whole state is known to be this repository's, so that no unit is asked about again. */
  isConfirmed = false;

  constructor(private readonly root: string) {}

  private readCheckout(): Promise<Checkout | undefined> {
    this.checkout ??= tryReadCheckout(this.root);
    return this.checkout;
  }

  /** What a record says of its repository after this checkout has written it. */
  async stamp(recorded: Repository | undefined): Promise<Repository | undefined> {
    const checkout = await this.readCheckout();
    return checkout ? mergeRepositories(recorded, checkout.repository) : recorded;
  }

  async compare(recorded: Repository): Promise<Kinship> {
    const id = JSON.stringify(recorded);
    const verdict = this.verdicts.get(id) ?? this.readCheckout().then((own) => compareRepository(own, recorded));
    this.verdicts.set(id, verdict);
    return verdict;
  }

  /** A checkout that cannot be placed may change a unit that it has too, but it may remove none. */
  async findProblem(
    what: string,
    recorded: Repository | undefined,
    intent: "change" | "remove",
  ): Promise<Problem | undefined> {
    if (!recorded || this.isConfirmed) return undefined;
    const kinship = await this.compare(recorded);
    const isAllowed = kinship === "same" || (kinship === "unknown" && intent === "change");
    return isAllowed ? undefined : otherRepository(what, recorded, kinship);
  }
}
