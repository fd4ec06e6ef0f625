"""Run the named benchmarks, or all: each module here that has a `main`."""

import sys
from importlib import import_module
from pkgutil import iter_modules

import benchmarks

if __name__ == "__main__":
    known = [module.name for module in iter_modules(benchmarks.__path__)]
    for name in sys.argv[1:] or [name for name in known if not name.startswith("_")]:
        module = import_module(f"benchmarks.{name}")
        if hasattr(module, "main"):
            module.main()
