import { command } from "../../engine/next-command.ts";
import { EXIT } from "../../engine/stops.ts";
import { chooseTrack, readRegistry } from "../../store/registry.ts";
import { editRegistry } from "../../verify/guard.ts";
import { type CommonOptions, projectToChange } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";

export async function use(options: CommonOptions, asked: string): Promise<number> {
  const project = await projectToChange(options);
  const id = chooseTrack(readRegistry(project), asked);
  editRegistry(project, (file) => file.set({ active_track: id }));
  if (options.json) printJson({ active_track: id });
  else printResult(`${id} is now the active track.\nNext: ${command(project)}`);
  return EXIT.ok;
}
