// The `trackloop` command. With no arguments it repeats iterations until the track stops: see
// `loop` in src/engine/session.ts.
import { main } from "./src/cli/main.ts";

void main(process.argv.slice(2));
