// node in_pyodide.mjs SITE REPOSITORY CODE: runs CODE in a kernel of the site, outside a browser.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

process.on("uncaughtException", (error) => {
  console.error(error.message || error);
  process.exit(1);
});

const [site, repository, code] = process.argv.slice(2);
const config = JSON.parse(readFileSync(`${site}/jupyter-lite.json`))["jupyter-config-data"];
const [kernel] = Object.values(config.litePluginSettings);
const { loadPyodide } = await import(pathToFileURL(`${site}/${kernel.pyodideUrl}`));
const pyodide = await loadPyodide(kernel.loadPyodideOptions);
for (const folder of ["tests", "notebooks"]) {
  pyodide.mountNodeFS(`/home/pyodide/${folder}`, `${repository}/${folder}`);
}
pyodide.runPython("import sys, pyodide_kernel; sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__");
pyodide.runPython(code);
