import { BusFollower } from "../store/bus-follower.ts";
import type { Project } from "../store/project.ts";
import { Streaks } from "./schedule/streaks.ts";

/** Follows a project's event bus, counting events and detecting streaks of errors. */
export class BusWatch {
  eventCount = 0;
  private streaks = new Streaks();
  /** When the latest streak ended, so that rereading the bus does not report it again. */
  private reportedUpTo = 0;
  private isRereading = false;
  private newStreaks: number[] = [];
  private readonly follower: BusFollower;

  /** Streaks that are already complete are not reported. An incomplete streak keeps counting. */
  constructor(project: Project) {
    this.follower = new BusFollower(project, {
      restart: () => {
        this.eventCount = 0;
        this.streaks = new Streaks();
        this.isRereading = true;
      },
      hear: (event) => {
        this.eventCount++;
        const beganAt = this.streaks.see(event);
        if (beganAt === undefined) return;
        const endedAt = Date.parse(event.ts);
        if (!this.isRereading || endedAt > this.reportedUpTo) this.newStreaks.push(beganAt);
        this.reportedUpTo = Math.max(this.reportedUpTo, endedAt);
      },
    });
    this.takeStreaks();
  }

  catchUp(): void {
    this.follower.catchUp();
    this.isRereading = false;
  }

  /** Returns the start time of each streak that has reached its third error since the last call. */
  takeStreaks(): number[] {
    this.catchUp();
    return this.newStreaks.splice(0);
  }
}
