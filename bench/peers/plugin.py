"""Sets up a script that runs JAX on both hlofuse's plugin and XLA:CPU."""

import os
import sys
from pathlib import Path

from compare import KEEP_HEAP

PLATFORMS = ("hlofuse", "cpu")
ROOT = Path(__file__).resolve().parents[2]


def use_plugin(build: Path) -> None:
    """Starts this program again, unless JAX already loads the plugin from the folder `build`."""
    environment = KEEP_HEAP | {
        "JAX_PLATFORMS": ",".join(PLATFORMS),
        "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0",
        "PYTHONPATH": str(ROOT / "python"),
        "HLOFUSE_PJRT_LIBRARY": str(build.resolve() / "libhlofuse_pjrt.so"),
    }
    if not environment.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | environment)
