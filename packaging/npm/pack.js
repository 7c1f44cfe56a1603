// Packs the npm packages into OUT: the main one, and one for each program named.
// usage: node packaging/npm/pack.js OUT PLATFORM=PROGRAM...
"use strict";

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { tmpdir } = require("node:os");
const path = require("node:path");

const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];
const ROOT = path.join(__dirname, "../..");

/** @returns {{version: string, description: string, license: string}} What Cargo says of the program. */
function metadata() {
  const json = execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"], { cwd: ROOT, encoding: "utf8" });
  const { version, description, license } = JSON.parse(json).packages.find(
    (/** @type {{name: string}} */ crate) => crate.name === "offhand",
  );
  return { version, description, license };
}

/**
 * @param {string} out
 * @param {object} manifest
 * @param {string} program The file to make executable.
 * @param {string} name Its path in the package.
 * @param {string[]} texts Files of the repository to add to the licences.
 */
function pack(out, manifest, program, name, texts) {
  const folder = fs.mkdtempSync(path.join(tmpdir(), "offhand-npm-"));
  try {
    fs.cpSync(program, path.join(folder, name), { dereference: true });
    fs.chmodSync(path.join(folder, name), 0o755);
    for (const text of ["LICENSE-APACHE", "LICENSE-MIT", ...texts]) {
      fs.copyFileSync(path.join(ROOT, text), path.join(folder, text));
    }
    fs.writeFileSync(path.join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
    execFileSync("npm", ["pack", "--loglevel=error", "--pack-destination", out], { cwd: folder, stdio: "inherit" });
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

const [destination, ...words] = process.argv.slice(2);
const programs = words.map((word) => word.split(/=(.*)/s));
if (!programs.length || programs.some(([platform, program]) => !PLATFORMS.includes(platform) || !program)) {
  console.error(`usage: pack.js OUT PLATFORM=PROGRAM...\nplatforms: ${PLATFORMS.join(" ")}`);
  process.exit(2);
}
const out = path.resolve(destination);
fs.mkdirSync(out, { recursive: true });
// Trusted publishing compares this address with that of the workflow's repository.
const project = process.env.GITHUB_REPOSITORY;
const repository = project && { type: "git", url: `git+https://github.com/${project}.git` };
const shared = { ...metadata(), repository };

for (const [platform, program] of programs) {
  const [os, cpu] = platform.split("-");
  const manifest = {
    name: `offhand-${platform}`,
    ...shared,
    description: `The offhand program for ${platform}`,
    os: [os],
    cpu: [cpu],
    libc: os === "linux" ? ["glibc"] : undefined,
    // Yarn would leave the program in an archive, where it cannot run.
    preferUnplugged: true,
  };
  pack(out, manifest, program, os === "win32" ? "bin/offhand.exe" : "bin/offhand", []);
}
const main = {
  name: "offhand",
  ...shared,
  bin: { offhand: "offhand.js" },
  engines: { node: ">=18" },
  optionalDependencies: Object.fromEntries(PLATFORMS.map((platform) => [`offhand-${platform}`, shared.version])),
};
pack(out, main, path.join(__dirname, "offhand.js"), "offhand.js", ["README.md"]);
