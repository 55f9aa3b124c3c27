import { stampOf } from "../../system/files.ts";

/** Declares the files that a value depends on. Call it before reading them. */
export type DependsOn = (...files: string[]) => void;

/** Caches a value until one of its files changes, so that polling does not reparse every track. */
export class FileCache<T> {
  private readonly read: (dependsOn: DependsOn) => T;
  private last: { value: T; stamps: [file: string, stamp: string][] } | undefined;

  constructor(read: (dependsOn: DependsOn) => T) {
    this.read = read;
  }

  get value(): T {
    if (this.last?.stamps.every(([file, stamp]) => stampOf(file) === stamp)) return this.last.value;
    const stamps: [string, string][] = [];
    const value = this.read((...files) => {
      for (const file of files) stamps.push([file, stampOf(file)]);
    });
    this.last = { value, stamps };
    return value;
  }
}
