import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import type { Socket } from "node:net";
import { remove } from "../files.ts";
import { packageFile } from "../package.ts";
import { SH } from "../shell.ts";
import type { ReportRequest } from "./existence-report.ts";
import type { Family } from "./family.ts";
import { RUN_MARK, TEMPORARY_FOLDER } from "./mark.ts";
import { identify, type ProcessIdentity } from "./table.ts";

export interface Orders {
  mark: string;
  temporaryFolder: string;
  families: Family[];
  reports: ReportRequest[];
}

// The watchdog is a sleeping shell that keeps the last line we sent. When our end of the pipe
// closes, for whatever reason, it becomes Node and carries those orders out. Its program is on
// an open descriptor, since the agent may have deleted node_modules by then.
const SCRIPT = `while IFS= read -r line; do orders=$line; done
[ -z "$orders" ] || exec "$1" --input-type=module - "$orders" <&3`;

class Watchdog {
  private child: ChildProcess | undefined;
  private readonly families = new Set<Family>();
  private readonly reports = new Set<ReportRequest>();

  identity(): ProcessIdentity {
    this.start();
    return identify(this.child?.pid ?? 0);
  }

  /** Its standing orders cover every process that has our mark, even before it is told of one. */
  start(): void {
    if (!this.child) this.sendOrders();
  }

  /** Call again whenever more is known about the family. */
  watch(family: Family): void {
    this.families.add(family);
    this.sendOrders();
  }

  forget(family: Family): void {
    this.families.delete(family);
    this.sendOrders();
  }

  /** Returns the function that withdraws the request. */
  requestReport(request: ReportRequest): () => void {
    this.reports.add(request);
    this.sendOrders();
    return () => {
      this.reports.delete(request);
      this.sendOrders();
    };
  }

  /** Sends it away before an orderly exit, and waits while it does what is left to do. */
  async dismiss(): Promise<void> {
    const child = this.child;
    if (!child) return;
    remove(TEMPORARY_FOLDER);
    const idle = this.families.size === 0 && this.reports.size === 0;
    child.ref();
    child.stdin?.end(idle ? "\n" : "");
    await once(child, "exit");
  }

  /** Starts it if need be, and tells it how things stand. */
  private sendOrders(): void {
    const orders: Orders = {
      mark: `${RUN_MARK}=`,
      temporaryFolder: TEMPORARY_FOLDER,
      families: [...this.families],
      reports: [...this.reports],
    };
    this.started().stdin?.write(`${JSON.stringify(orders)}\n`);
  }

  private started(): ChildProcess {
    if (this.child) return this.child;
    const program = openSync(packageFile("dist", "watchdog.js"), "r");
    // The last argument only lets `ps` show which run this watchdog belongs to.
    const args = ["-c", SCRIPT, "trackloop-watchdog", process.execPath, TEMPORARY_FOLDER];
    const child = spawn(SH, args, {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["pipe", "ignore", "ignore", program],
    });
    closeSync(program);
    child.unref();
    (child.stdin as Socket).unref().on("error", () => {});
    // If someone kills it, the next briefing starts another.
    child.once("exit", () => {
      this.child = undefined;
    });
    this.child = child;
    return child;
  }
}

export const watchdog = new Watchdog();
