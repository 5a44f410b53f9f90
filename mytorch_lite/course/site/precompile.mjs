// Starts a kernel as a browser would, and stores the bytecode of every module that this imports.
// Only Pyodide's own Python can write bytecode for Pyodide.
import { pathToFileURL } from "node:url";

// Node.js would also print the line that threw, and Pyodide is one line of a megabyte.
process.on("uncaughtException", (error) => {
  console.error(error.message || error);
  process.exit(1);
});

const [runtime, packages, sitePackages] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${runtime}/pyodide.mjs`));
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/runtime", runtime);
pyodide.mountNodeFS(sitePackages, packages);
pyodide.runPython(`
import importlib, py_compile, sys, zipfile
from pathlib import Path

importlib.invalidate_caches()
import piplite, pyodide_kernel
sys.stderr = sys.__stderr__  # the kernel has taken it, and would hide an error
import startup, mytorch_lite.widgets
mytorch_lite.checks.exercises.all_exercises()

checked = {"invalidation_mode": py_compile.PycInvalidationMode.CHECKED_HASH, "doraise": True}
files = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
with zipfile.ZipFile("/runtime/python_stdlib.zip", "a", zipfile.ZIP_DEFLATED) as stdlib:
    for file in sorted(file for file in files if file.endswith(".py")):
        if name := file.partition(".zip/")[2]:
            Path("module.py").write_bytes(stdlib.read(name))
            py_compile.compile("module.py", "module.pyc", file, **checked)
            stdlib.write("module.pyc", name + "c")
        elif file.startswith("${sitePackages}"):
            py_compile.compile(file, **checked)
`);
