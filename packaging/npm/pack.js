// Packs the npm packages into OUT: the main one, and one for each program named.
// usage: node packaging/npm/pack.js OUT PLATFORM=PROGRAM...
// The library has to be built first, by `npm install` and `npm run build` in this folder.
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
 * @param {string[]} extras Files and folders of the repository to add to the licences.
 */
function pack(out, manifest, program, name, extras) {
  const folder = fs.mkdtempSync(path.join(tmpdir(), "offhand-npm-"));
  try {
    fs.cpSync(program, path.join(folder, name), { dereference: true });
    fs.chmodSync(path.join(folder, name), 0o755);
    for (const extra of ["LICENSE-APACHE", "LICENSE-MIT", ...extras]) {
      fs.cpSync(path.join(ROOT, extra), path.join(folder, path.basename(extra)), { recursive: true });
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
    // npm's spam filter refuses new names like offhand-win32-x64, unless they are in a scope.
    name: `@offhand/${platform}`,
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
  ...JSON.parse(fs.readFileSync(path.join(__dirname, "package.json"), "utf8")),
  ...shared,
  private: undefined,
  scripts: undefined,
  devDependencies: undefined,
  optionalDependencies: Object.fromEntries(PLATFORMS.map((platform) => [`@offhand/${platform}`, shared.version])),
};
pack(out, main, path.join(__dirname, "offhand.js"), "offhand.js", ["README.md", "packaging/npm/dist"]);
