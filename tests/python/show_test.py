"""show() and save() with the real program, on what needs no PyTorch. fixtures/check_show.py has the rest."""

import contextlib
import io
import json
import os
import signal
import stat
import subprocess
import sys
import tempfile
import time
import types
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "resources/samples"
sys.path.insert(0, str(ROOT / "app/python"))
PROGRAM = sys.argv.pop(1)

import tensorloupe  # noqa: E402

PNG = b"\x89PNG"
# Of the candidate's n-grams 4/5, 3/4, 2/3 and 1/2 match, so BLEU is the fourth root of 1/5.
CANDIDATE, REFERENCE, BLEU = "a b c d e", "a b c d x", "66.87"


def printed(*objects):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        tensorloupe.show(*objects)
    return text.getvalue()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


class Show(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("tmp", "run"):
            (self.home / name).mkdir(mode=0o700)
        variables = {
            "TENSORLOUPE_PROGRAM": PROGRAM,
            "XDG_CONFIG_HOME": str(self.home / "config"),
            "XDG_RUNTIME_DIR": str(self.home / "run"),
            "QT_QPA_PLATFORM": "offscreen",
            "DISPLAY": "",
            "WAYLAND_DISPLAY": "",
        }
        self.enterContext(mock.patch.dict(os.environ, variables))
        self.enterContext(mock.patch.object(tempfile, "tempdir", str(self.home / "tmp")))

    def test_without_a_display_it_prints_and_leaves_nothing(self):
        self.assertIn(BLEU, printed([CANDIDATE], [REFERENCE]))
        self.assertIn(BLEU, printed(CANDIDATE, REFERENCE))
        self.assertIn(BLEU, printed([CANDIDATE], [[REFERENCE], ["y y y y y"]]))
        self.assertIn("eos-label-ignored", printed(SAMPLES / "batch/batch.pt", SAMPLES / "batch/vocab.txt"))
        self.assertEqual(list((self.home / "tmp").iterdir()), [])

    def test_what_it_cannot_take_is_named(self):
        square = [["a b", "c d"], ["e f", "g h"]]
        for objects, error, words in (
            ((["a", "b"], ["a"]), ValueError, "2 candidates, and references for 1"),
            ((["a", "b"], square), ValueError, "by sentence or by set"),
            ((3.5,), TypeError, r"\(float\) cannot be shown"),
            (("missing.pt",), FileNotFoundError, "missing.pt"),
            ((self.home / "run",), tensorloupe.ProgramError, "run"),
        ):
            with self.assertRaisesRegex(error, words):
                tensorloupe.show(*objects)
        with self.assertRaisesRegex(TypeError, "mean="):
            tensorloupe.show(["a"], ["a"], mean=[0.5])

    def test_a_notebook_gets_a_picture(self):
        shown = []
        ipython = types.SimpleNamespace(get_ipython=lambda: types.SimpleNamespace(kernel=None))
        display = types.SimpleNamespace(Image=lambda data, format: data, display=shown.append)
        with mock.patch.dict(sys.modules, {"IPython": ipython, "IPython.display": display}):
            tensorloupe.show([CANDIDATE], [REFERENCE])
        self.assertEqual([each[:4] for each in shown], [PNG])

    def test_a_saved_folder_can_move_and_is_never_overwritten(self):
        tensorloupe.save([CANDIDATE], [REFERENCE], to=self.home / "first")
        with self.assertRaisesRegex(FileExistsError, "texts.jsonl"):
            tensorloupe.save(["other"], ["texts"], to=self.home / "first")
        moved = (self.home / "first").rename(self.home / "second")
        self.assertEqual(sorted(each.name for each in moved.iterdir()), ["shown.loupe", "texts.jsonl"])
        self.assertIn(BLEU, printed(moved / "shown.loupe"))
        workspace = tensorloupe.save(SAMPLES / "shapes", to=self.home / "third")
        tensorloupe.show(workspace, screenshot=self.home / "page.png")
        self.assertEqual((self.home / "page.png").read_bytes()[:4], PNG)

    def test_calls_share_one_window_that_only_its_user_reaches(self):
        stale = self.home / "tmp/tensorloupe-shown-old"
        stale.mkdir()
        os.utime(stale, (0, 0))
        session = self.home / "config/tensorloupe/session.json"
        started = []

        def note_start(*arguments, start=subprocess.Popen, **options):
            started.append(start(*arguments, **options))
            self.addCleanup(started[-1].send_signal, signal.SIGKILL)
            return started[-1]

        def count_documents():
            return len(json.loads(session.read_text())["documents"]) if session.exists() else 0

        with mock.patch.dict(os.environ, DISPLAY=":offscreen"), mock.patch("subprocess.Popen", note_start):
            for word in ("one", "two", "three"):
                tensorloupe.show([f"{word} b c"], [f"{word} b d"])
            wait_until(lambda: count_documents() == 3)
            wait_until(lambda: sum(each.poll() == 0 for each in started) == 2)
            (socket,) = (each for each in (self.home / "run").iterdir() if each.is_socket())
            for private in (socket, session.parent, *(self.home / "tmp").iterdir()):
                self.assertEqual(stat.S_IMODE(private.stat().st_mode) & 0o077, 0, private)
            self.assertFalse(stale.exists())

            (window,) = (each for each in started if each.poll() is None)
            window.kill()
            window.wait()
            still_open = list((self.home / "tmp").iterdir())
            for folder in still_open:
                os.utime(folder, (0, 0))
            tensorloupe.show(["four b c"], ["four b d"])
            wait_until(lambda: count_documents() == 4)
            self.assertTrue(all(each.exists() for each in still_open))


unittest.main()
