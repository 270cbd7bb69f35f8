"""What runs of a user's file, and what it may change. These need no PyTorch."""

import ast
import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "app/python"
sys.dont_write_bytecode = True
sys.path.insert(0, str(SOURCE))

from script_slicing import statements_for  # noqa: E402


class Slicing(unittest.TestCase):
    def check(self, expression, source):
        """The lines that must run are marked with a plus."""
        lines = textwrap.dedent(source).strip("\n").splitlines()
        tree = ast.parse("\n".join(line[2:] for line in lines))
        ran = [
            n for each in statements_for(tree, expression) for n in range(each.lineno, each.end_lineno + 1)
        ]
        self.assertEqual([lines[n - 1] for n in ran], [line for line in lines if line[0] == "+"])

    def test_a_file_of_definitions_runs_whole(self):
        self.check(
            "Net()",
            """
            + REGISTRY = {}
            + class Other: pass
            + class Net: pass
            + def train(): loss.backward()
            + if __name__ == "__main__": train()
            """,
        )

    def test_a_class_is_built_without_the_data_or_the_training(self):
        self.check(
            "Net(CLASSES)",
            """
            + import sys, torch
            + sys.path.append(ROOT)
            - args = parser.parse_args()
            - x = load_dataset(args.data)
            + CLASSES = 10
            + WIDTHS = []
            + for level in range(3): WIDTHS.append(8 << level)
            - torch.manual_seed(0)
            + class Net(torch.nn.Module):
            +     def forward(self, x): return [x * args for args in WIDTHS]
            + Net.act = torch.nn.SiLU
            - net = Net(CLASSES)
            - for level in range(args.epochs): net(x).sum().backward()
            - torch.save(net.state_dict(), "best.pt")
            """,
        )

    def test_a_variable_is_as_it_was_when_the_training_began(self):
        self.check(
            "model",
            """
            + def swap(module): module.relu = None
            - def run(module): module.loss.backward()
            + model = resnet18()
            + model.fc = Linear(512, 2)
            + swap(model)
            - model.load_state_dict(load("old.pt"))
            - optimizer = SGD(model.parameters())
            - model = run(model)
            - evaluate(model)
            - model.half()
            """,
        )

    def test_arguments_are_parsed_where_the_model_reads_them(self):
        self.check(
            "build",
            """
            + parser = ArgumentParser()
            + parser.add_argument("--width", default=8)
            + args = parser.parse_args()
            - shutil.rmtree(args.out)
            + def build(): return Net(args.width)
            - Trainer().fit(build())
            """,
        )


class InProject(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (1, 1))
        os.utime(path.parent, (1, 1))
        return path

    def python(self, code):
        command = [sys.executable, "-B", "-c", "from pathlib import Path\n" + code]
        environment = {"PYTHONPATH": str(SOURCE), "HOME": str(self.folder / "home")}
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)

    def guarded(self, code):
        return self.python(
            "import file_guard, os, shutil\n"
            "guard = file_guard.FileGuard(Path('scratch'))\nguard.install()\n" + code
        )

    def test_no_file_that_was_there_changes(self):
        kept = self.write("run/best.pt", "weights")
        for code in (
            "open('run/best.pt', 'wb')",
            "open('run/best.pt', 'r+')",
            "os.remove('run/best.pt')",
            "shutil.rmtree('run')",
            "Path('new').write_text('x'); os.replace('new', 'run/best.pt')",
            "import builtins; guard.cover(builtins, 'print'); print({}, Path('run/best.pt'))",
        ):
            with self.subTest(code):
                self.assertIn("PermissionError: building the model would change", self.guarded(code).stderr)
                self.assertEqual(kept.read_text(), "weights")

    def test_caches_and_new_files_may_be_written(self):
        cached = self.write("home/.cache/index", "old")
        done = self.guarded(f"Path('{cached}').write_text('new'); open('log', 'w'); os.remove('log')")
        self.assertEqual((done.stderr, cached.read_text()), ("", "new"))

    def test_a_file_in_a_package_finds_its_relatives(self):
        self.write("src/pkg/__init__.py")
        self.write("src/pkg/base.py", "WIDTH = 7")
        self.write("src/pkg/nets/__init__.py", "from .relative import WIDTH")
        for name, line in (("relative", "from ..base import WIDTH"), ("whole", "from pkg.base import WIDTH")):
            path = self.write(f"src/pkg/nets/{name}.py", line)
            done = self.python(
                f"import module_building as m; print(m.import_file(Path('{path}'), 'WIDTH').WIDTH)"
            )
            self.assertEqual((done.stderr, done.stdout), ("", "7\n"))


if __name__ == "__main__":
    unittest.main()
