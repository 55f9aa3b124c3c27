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

// The watchdog cleans up if trackloop is killed. It is a shell that keeps the last line of orders
// sent to it. When its stdin closes, it runs watchdog-program.ts with those orders. That program is
// passed as an open descriptor, because the agent may have deleted node_modules by then.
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

  /** From here on, the watchdog ends any process that has RUN_MARK in its environment. */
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

  /**
   * Stops the watchdog before a normal exit, and waits for any clean-up that it still has to do.
   */
  async dismiss(): Promise<void> {
    const child = this.child;
    if (!child) return;
    remove(TEMPORARY_FOLDER);
    const idle = this.families.size === 0 && this.reports.size === 0;
    child.ref();
    child.stdin?.end(idle ? "\n" : "");
    await once(child, "exit");
  }

  /** Sends the current orders, starting the watchdog first if necessary. */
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
    // If the watchdog is killed, the next `sendOrders` starts another.
    child.once("exit", () => {
      this.child = undefined;
    });
    this.child = child;
    return child;
  }
}

export const watchdog = new Watchdog();
