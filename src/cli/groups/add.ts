import type { Command } from "commander";

/** A handler takes the command's options, then its arguments, and returns the exit code. */
type Handler<Options> = (options: Options, ...args: never[]) => Promise<number>;

/** Declares a command. `load` imports its handler, and is called only when the command runs. */
export function add<Options>(
  parent: Command,
  usage: string,
  summary: string,
  load: (options: Options) => Promise<Handler<Options>>,
): Command {
  const command = parent.command(usage, { isDefault: usage === "run" }).description(summary);
  return command.action(async () => {
    const options = command.optsWithGlobals() as Options;
    const handler = await load(options);
    process.exitCode = await handler(options, ...(command.processedArgs as never[]));
  });
}
