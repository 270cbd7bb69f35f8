"""What runs of a user's file, and what it may change. These need no PyTorch."""

import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "app/python"


class UserCode(unittest.TestCase):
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

    def build(self, expression, source, saved=None, name="train.py"):
        """What the expression gives in the file, and the notes."""
        path = self.write(name, textwrap.dedent(source).lstrip("\n"))
        done = self.guarded(
            "import module_building as building\nnotes = []\n"
            f"building.parse_arguments_as({saved or {}}, notes)\n"
            f"module = building.import_file(Path('{path}'), {expression!r}, guard, notes)\n"
            f"print(eval({expression!r}, vars(module)), *notes, sep='; ')"
        )
        return done.stdout.strip() or done.stderr

    def test_a_file_of_definitions_runs_as_it_is_imported(self):
        source = """
            SIZE = 3
            if __name__ == "__main__": SIZE = 4
            """
        self.assertEqual(self.build("SIZE", source), "3")
        self.assertIn("ZeroDivisionError", self.build("SIZE", "SIZE = 3\nOTHER = 1 / 0"))

    def test_all_that_shapes_a_model_before_its_training_runs(self):
        source = """
            import os
            def setup(): global ACT; ACT = "silu"
            REGISTRY = {}
            def register(function): REGISTRY[function.__name__] = function
            @register
            def net(): return {"act": ACT, "block": {"stride": 2}}
            setup()
            if __name__ == "__main__":
                model = REGISTRY["net"]()
                block = model["block"]; block["stride"] = 1
                for epoch in range(9):
                    loss.backward()
                model.clear()
            """
        self.assertEqual(
            self.build("model", source),
            "{'act': 'silu', 'block': {'stride': 1}}; these lines of train.py were left out: 11-13",
        )

    def test_a_script_neither_trains_nor_leaves_files(self):
        log = self.write("log", "old")
        source = """
            import os
            def train_model(model): open("trained", "w")
            data = open("missing").read()
            model = [1]
            print(model, file=open("log", "a"))
            os.makedirs("runs/new")
            os.system("touch started")
            model.append(2)
            model = train_model(model)
            """
        self.assertEqual(
            self.build("model", source), "[1, 2]; these lines of train.py were left out: 3, 5-7, 9"
        )
        self.assertEqual(sorted(each.name for each in self.folder.iterdir()), ["log", "train.py"])
        self.assertEqual(log.read_text(), "old")

    def test_a_failure_of_what_the_model_needs_is_shown(self):
        self.assertIn("FileNotFoundError", self.build("model", "n = open('missing')\nmodel = [n]\ntrain()"))

    def test_a_value_that_the_training_changes_is_refused(self):
        source = "model = Net()\nfor epoch in range(9): model.tau /= 2; loss.backward()"
        self.assertIn("line 2 sets model.tau during the training", self.build("model", source))

    def test_arguments_are_the_checkpoints_or_the_defaults(self):
        source = """
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_argument("data")
            parser.add_argument("--act", default="relu")
            args = parser.parse_args()
            """
        self.assertEqual(self.build("args.act", source), "relu; its arguments have their defaults")
        self.assertEqual(
            self.build("args.act", source, {"act": "silu"}), "silu; its arguments are the checkpoint's"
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
            self.assertEqual(self.build("WIDTH", line, name=f"src/pkg/nets/{name}.py"), "7")


if __name__ == "__main__":
    unittest.main()
