// The `runner` command. It does exactly one iteration, and reports the outcome in its exit code.
// See `runIteration` in src/engine/iteration.ts.
import { main } from "./src/cli/main.ts";

void main(["step", ...process.argv.slice(2)]);
