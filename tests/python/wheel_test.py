"""Packs the build as a wheel, and uses it from a new environment."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "resources/samples"
sys.path.insert(0, str(ROOT / "scripts"))
BUILD, LIBTORCH = Path(sys.argv.pop(1)), Path(sys.argv.pop(1)).resolve()

from wheel_backend import wheel_of  # noqa: E402


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        wheel = wheel_of(BUILD, cls.home)
        venv.create(cls.home / "env", with_pip=True)
        subprocess.run([cls.home / "env/bin/pip", "install", "-q", "--no-index", wheel], check=True)
        (cls.packages,) = cls.home.glob("env/lib/python3*/site-packages")
        cls.bundle = cls.packages / "tensorloupe/_bundle"

    def run_program(self, *arguments, **variables):
        variables |= {
            "HOME": str(self.home),
            "PATH": "/usr/bin:/bin",
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", ""),
        }
        command = [self.home / "env/bin/tensorloupe", *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, env=variables, stdin=subprocess.DEVNULL
        )

    def test_it_draws_with_its_own_libraries(self):
        outcome = self.run_program(
            SAMPLES / "shapes", "--screenshot", self.home / "page.png", LD_DEBUG="files"
        )
        self.assertEqual(outcome.returncode, 0)
        after_python = outcome.stderr[outcome.stderr.index("libQt6") :]
        loaded = re.findall(r"calling init: (\S+)", after_python)
        outside = {Path(each).name.split(".")[0] for each in loaded if not each.startswith(str(self.bundle))}
        self.assertIn("libc", outside)
        self.assertLessEqual(
            outside, {"ld-linux-x86-64", "libc", "libm", "libresolv", "libgcc_s", "libstdc++"}
        )

    def test_it_has_a_notice_for_each_library_and_no_libtorch(self):
        (licences,) = self.packages.glob("tensorloupe-*.dist-info/licenses")
        packages = [line.split("\t")[0] for line in (licences / "SOURCES.txt").read_text().splitlines()[3:]]
        self.assertLessEqual({"libqt6core6", "libpugixml1v5", "fonts-inter"}, set(packages))
        self.assertEqual([each for each in packages if not (licences / f"{each}.txt").exists()], [])
        self.assertEqual(
            [each for each in self.bundle.rglob("*.so*") if re.search("torch|mkl", each.name)], []
        )

    def test_it_takes_the_environments_pytorch_only_where_that_fits(self):
        torch = self.packages / "torch"
        header = torch / "include/torch/headeronly/version.h"
        header.parent.mkdir(parents=True)
        (torch / "__init__.py").write_text("raise ImportError")
        (torch / "lib").symlink_to(LIBTORCH / "lib")
        header.write_text('#define TORCH_VERSION "2.1.0"')
        explain = (SAMPLES / "shapes", SAMPLES / "shapes.png", "--screenshot", self.home / "map.png")
        self.assertIn("Your PyTorch is not", self.run_program(*explain).stderr)
        header.write_text((LIBTORCH / "include/torch/headeronly/version.h").read_text())
        outcome = self.run_program(*explain)
        self.assertEqual((outcome.returncode, outcome.stderr), (0, ""))
        self.assertEqual(list(self.home.glob(".cache/tensorloupe/libtorch*")), [])


unittest.main()
