import { NotRunningError } from "./errors.js";

/** The program in this platform's package. */
export function findBinary(): string {
  const platform = `${process.platform}-${process.arch}`;
  const name = `@offhand/${platform}`;
  try {
    return require.resolve(`${name}/bin/offhand${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    const builds: Record<string, string> = require("../package.json").optionalDependencies ?? {};
    if (!(name in builds)) {
      throw new NotRunningError({ message: `there is no build for ${platform}`, hint: "build it with cargo" });
    }
    const libc = process.platform === "linux" ? ". It needs glibc; with musl, build it with cargo" : "";
    throw new NotRunningError({
      message: `the package ${name}, which holds the program, is not installed`,
      hint: `install offhand again on this machine, with --include=optional${libc}`,
    });
  }
}
