// What the watchdog runs once trackloop is gone. It is bundled on its own, as dist/watchdog.js.

import { remove } from "../files.ts";
import { writeExistenceReport } from "./existence-report.ts";
import { endFamily, familyMarked } from "./family.ts";
import type { Orders } from "./watchdog.ts";

const orders = JSON.parse(process.argv[2] ?? "") as Orders;

await Promise.all([familyMarked(orders.mark), ...orders.families].map(endFamily));

try {
  for (const request of orders.reports) writeExistenceReport(request);
} finally {
  remove(orders.temporaryFolder);
}
