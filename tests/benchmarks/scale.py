"""Each job at its usual size and at ten times that, and then input past each limit, under a cap on memory."""

import json
import shutil
import struct
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import openpyxl
from graph import write_transformer
from measure import PROGRAM, ROOT, Command, run_once
from PIL import Image
from safetensors.numpy import save_file

RANDOM = np.random.default_rng(0)
SAMPLES = ROOT / "resources" / "samples"
TAGS = ["O", *(f"{mark}-T{kind}" for kind in range(8) for mark in "BI")]
MEMORY_CAP = 1 << 30
CHAT_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
TINY_MODEL = ROOT / "tests/fixtures/text_models/llama"


def lines(path: Path, count: int) -> Path:
    words = RANDOM.zipf(1.3, (count, 20)) % 30_000
    path.write_text("".join(" ".join(f"w{word}" for word in row) + "\n" for row in words.tolist()))
    return path


def weights(folder: Path, scale: int) -> Path:
    path = folder / "weights.safetensors"
    if not path.exists():
        values = RANDOM.standard_normal((2048, 2048), np.float32)
        save_file({f"layer{index}.weight": values * (index + 1) for index in range(12 * scale)}, path)
    return path


def pictures(folder: Path, scale: int) -> Path:
    (folder / "pictures").mkdir()
    for index in range(20 * scale):
        Image.open(SAMPLES / "cat.png").convert("RGB").rotate(index).save(folder / f"pictures/{index}.jpg")
    return folder / "pictures"


def batch(folder: Path, scale: int) -> Path:
    mask = np.arange(2048) < RANDOM.integers(500, 2049, (64 * scale, 1))
    ids = RANDOM.integers(1, 30_000, mask.shape) * mask
    np.savez(folder / "batch.npz", input_ids=ids, attention_mask=mask, labels=np.where(mask, ids, -100))
    return folder / "batch.npz"


def scores(folder: Path, scale: int) -> Path:
    emissions = RANDOM.standard_normal((3000 * scale, 50, len(TAGS)), np.float32)
    np.savez(folder / "scores.npz", emissions=emissions, transitions=emissions[0, : len(TAGS)])
    return folder / "scores.npz"


def conll(folder: Path, scale: int) -> Path:
    sentences = RANDOM.choice(TAGS, (5000 * scale, 20, 2)).tolist()
    text = "\n".join("".join(f"word {gold} {guess}\n" for gold, guess in each) for each in sentences)
    (folder / "tags.conll").write_text(text)
    return folder / "tags.conll"


def run(folder: Path, scale: int) -> Path:
    (folder / "run").mkdir()
    for step in range(10 * scale):
        values = RANDOM.standard_normal((512, 512), np.float32)
        save_file(
            {f"layer{index}.weight": values for index in range(20)}, folder / f"run/step-{step}.safetensors"
        )
    return folder / "run"


def adapter(folder: Path, scale: int) -> Path:
    (folder / "adapter").mkdir(exist_ok=True)
    factors = {
        f"base_model.model.layer{index}.lora_{side}.weight": RANDOM.standard_normal(shape, np.float32)
        for index in range(12 * scale)
        for side, shape in (("A", (16, 2048)), ("B", (2048, 16)))
    }
    save_file(factors, folder / "adapter/adapter_model.safetensors")
    (folder / "adapter/adapter_config.json").write_text('{"peft_type": "LORA", "r": 16, "lora_alpha": 32}')
    return folder / "adapter"


def network(folder: Path, nodes: int) -> Path:
    write_transformer(folder / f"{nodes}.onnx", nodes, has_modules=True)
    return folder / f"{nodes}.onnx"


def chats(path: Path, count: int) -> Path:
    turns = [{"role": role, "content": "How many legs has a spider? " * 4} for role in ("user", "assistant")]
    path.write_text((json.dumps({"messages": turns}) + "\n") * count)
    return path


def workspace(path: Path, count: int) -> Path:
    documents = [{"page": "text", "options": {"typed-reference": f"text {each}"}} for each in range(count)]
    path.write_text(json.dumps({"format": "tensorloupe workspace", "version": 1, "documents": documents}))
    return path


JOBS: dict[str, Callable[[Path, int], Command]] = {
    "inspect, 200 MB": lambda at, by: ["inspect", weights(at, by), "--stats", "--check"],
    "diff, 200 MB": lambda at, by: ["diff", weights(at, by), weights(at, by)],
    "convert, 200 MB": lambda at, by: ["convert", weights(at, by), "--dtype", "bfloat16", "-o", at / "o.pt"],
    "saliency, 20 photos": lambda at, by: ["saliency", "hf:timm/resnet18.a1_in1k", pictures(at, by)],
    "batch check, 64 x 2,048": lambda at, by: ["batch", "check", batch(at, by)],
    "batch build, 50,000 lines": lambda at, by: ["batch", "build", lines(at / "a", 50_000 * by), "--report"],
    "tag decode, 3,000 x 50": lambda at, by: ["tag", "decode", scores(at, by), "--tags", ",".join(TAGS)],
    "tag score, 100,000 tokens": lambda at, by: ["tag", "score", conll(at, by)],
    "compare, 30,000 segments": lambda at, by: [
        *("compare", lines(at / "a", 30_000 * by)),
        *("--ref", lines(at / "b", 30_000 * by)),
    ],
    "generate, 8 prompts": lambda at, by: [
        *("generate", "hf:distilbert/distilgpt2", lines(at / "a", 8 * by)),
        *("--max-tokens", "16"),
    ],
    "diff with an adapter, 200 MB": lambda at, by: ["diff", weights(at, by), adapter(at, by)],
    "merge, 200 MB": lambda at, by: [
        "convert",
        adapter(at, by),
        "--base",
        weights(at, by),
        "-o",
        at / "o.pt",
    ],
    "history, 10 x 21 MB": lambda at, by: ["history", run(at, by), "--json"],
    "model, 2,000 nodes": lambda at, by: ["model", network(at, 2000 * by), "-o", at / "graph.svg"],
    "model --against, 200 nodes": lambda at, by: [
        "model",
        network(at, 200 * by),
        "--against",
        network(at, 200 * by),
    ],
    "saliency --summary, 20 photos": lambda at, by: [
        "saliency",
        "hf:timm/resnet18.a1_in1k",
        at / "pictures",
        "--summary",
    ],
    "batch build, 5,000 chats": lambda at, by: [
        "batch",
        "build",
        chats(at / "c.jsonl", 5000 * by),
        "--vocab",
        CHAT_MODEL,
        "--report",
    ],
    "attribute, 2 texts": lambda at, by: [
        "attribute",
        "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        lines(at / "a", 2 * by),
    ],
    "tag run, 50 texts": lambda at, by: ["tag", "run", "hf:dslim/bert-base-NER", lines(at / "a", 50 * by)],
    "a workspace, 6 documents": lambda at, by: [
        workspace(at / "w.loupe", 6 * by),
        "--screenshot",
        at / "w.png",
    ],
}


def sparse(path: Path, head: bytes, size: int) -> Path:
    with path.open("wb") as file:
        file.write(head)
        file.truncate(len(head) + size)
    return path


def sparse_tensor(path: Path, name: str, dtype: str, shape: list[int]) -> Path:
    size = 4 * int(np.prod(shape))
    header = json.dumps({name: {"dtype": dtype, "shape": shape, "data_offsets": [0, size]}}).encode()
    return sparse(path.with_suffix(".safetensors"), struct.pack("<Q", len(header)) + header, size)


def with_template(folder: Path, template: str) -> Command:
    shutil.copytree(TINY_MODEL, folder)
    (folder / "chat_template.jinja").write_text(template)
    return ["batch", "build", chats(folder / "chats.jsonl", 1), "--vocab", folder]


def flat_network(folder: Path) -> Path:
    write_transformer(folder / "flat.onnx", 20_000, has_modules=False)
    return folder / "flat.onnx"


def crowded_run(folder: Path) -> Path:
    folder.mkdir()
    for step in range(10_001):
        sparse_tensor(folder / f"step-{step}", "weight", "F32", [2])
    return folder


def swollen_workbook(path: Path) -> Path:
    """Its sheet ends in 1.5 GiB of spaces."""
    book = openpyxl.Workbook()
    book.worksheets[0].append(["candidate", "reference"])
    book.save(path.with_stem("plain"))
    with (
        zipfile.ZipFile(path.with_stem("plain")) as plain,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as out,
    ):
        for name in plain.namelist():
            with out.open(name, "w") as part:
                part.write(plain.read(name))
                for _ in range(1536 if name.endswith("sheet1.xml") else 0):
                    part.write(b" " * (1 << 20))
    return path


def large_chunk(path: Path) -> Path:
    with h5py.File(path, "w") as file:
        file.create_dataset("weights", (1 << 29,), "f4", chunks=(1 << 29,), compression="gzip")
    return path


def long_sound(path: Path) -> Path:
    samples = 600_000_000
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, 16_000, 32_000, 2, 16)
    head = struct.pack("<4sI4s", b"RIFF", 36 + 2 * samples, b"WAVE") + form
    return sparse(path, head + struct.pack("<4sI", b"data", 2 * samples), 44 + 2 * samples)


def past_limits(folder: Path) -> dict[str, Command]:
    def written(name: str, content: bytes) -> Path:
        return sparse(folder / name, content, 0)

    Image.new("1", (20_000, 20_000)).save(folder / "huge.png")
    huge_text = sparse(folder / "huge.txt", b"a b c\n" * 20_000, 3 << 30)
    long_line = written("long.txt", b"word " * (1 << 20))
    many_lines = written("many.txt", b"a\n" * 21_000_000)
    deep = written("deep.jsonl", b'{"candidate":' + b"[" * 100_000 + b"]" * 100_000 + b"}")
    model, photo = SAMPLES / "shapes", SAMPLES / "shapes.png"
    return {
        "nested pickle": ["inspect", written("deep.pkl", b"\x80\x02" + b"]" * 5000 + b"a" * 4999 + b".")],
        "many values": ["inspect", written("wide.pkl", b"\x80\x02](" + b"K\x01" * 11_000_000 + b"e.")],
        "header": ["inspect", sparse(folder / "h.safetensors", struct.pack("<Q", 2 << 30) + b"{", 3 << 30)],
        "HDF5 chunk": ["inspect", large_chunk(folder / "chunk.h5"), "--stats"],
        "workbook": ["compare", swollen_workbook(folder / "swollen.xlsx")],
        "sound": ["batch", "build", long_sound(folder / "long.wav")],
        "picture": ["saliency", model, folder / "huge.png"],
        "input": ["saliency", model, photo, "--resize", "16000", "--crop", "none"],
        "labels": ["saliency", model, photo, "--labels", huge_text],
        "text": ["compare", huge_text, "--ref", huge_text],
        "segment": ["compare", long_line, "--ref", long_line],
        "segments": ["compare", many_lines, "--ref", many_lines],
        "nested JSON": ["compare", deep],
        "batch": ["batch", "check", sparse_tensor(folder / "b", "input_ids", "I32", [20_000, 10_000])],
        "vocabulary": ["batch", "build", SAMPLES / "text/fluent.txt", "--vocab", many_lines],
        "CoNLL": ["tag", "score", huge_text],
        "tags": ["tag", "decode", sparse_tensor(folder / "t", "emissions", "F32", [2, 9, 5000])],
        "emissions": ["tag", "decode", sparse_tensor(folder / "e", "emissions", "F32", [200_000, 500, 17])],
        "checkpoints": ["history", crowded_run(folder / "crowded")],
        "metrics": ["history", sparse(folder / "metrics.csv", b"step,loss\n" + b"1,2\n" * 20_000, 2 << 30)],
        "nodes": ["model", network(folder, 201_000)],
        "made-up input": ["model", model, "--against", model, "--input-shape", "1x3x9000x9000"],
        "drawing": ["model", flat_network(folder), "-o", folder / "graph.png"],
        "figure": ["saliency", model, *[photo] * 101, "--figure", folder / "figure.pdf"],
        "prompt": ["generate", TINY_MODEL, written("prompt.txt", b"word " * 20_000)],
        "attribution": ["attribute", TINY_MODEL, written("words.txt", b"word " * 20_000)],
        "template": with_template(folder / "large", "x" * (2 << 20)),
        "nested template": with_template(folder / "nested", "{% if true %}" * 5000 + "{% endif %}" * 5000),
        "template's steps": with_template(
            folder / "slow", "{% for a in range(99999) %}" * 2 + "{% endfor %}" * 2
        ),
        "template's text": with_template(folder / "wordy", "{{ 'x' * 9999999999 }}"),
        "nested chat": [
            "batch",
            "build",
            written("chat.jsonl", b'{"messages":' + b"[" * 9999 + b"]" * 9999 + b"}\n"),
            "--vocab",
            TINY_MODEL,
        ],
        "workspace": [sparse(folder / "huge.loupe", b"{", 3 << 30), "--screenshot", folder / "w.png"],
        "documents": [workspace(folder / "many.loupe", 100_000), "--screenshot", folder / "w.png"],
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as large:
        for title, make in JOBS.items():
            commands = [[PROGRAM, *make(Path(usual), 1)], [PROGRAM, *make(Path(large), 10)]]
            uncached = ["env", "XDG_CACHE_HOME=/dev/null"] if title.startswith("history") else []
            costs = [run_once([*uncached, *command]) for command in [commands[0], *commands]][1:]
            print(f"{title:30}", *(f"{cost.seconds:6.2f} s {cost.megabytes:5.0f} MB" for cost in costs))
        for title, arguments in past_limits(Path(usual)).items():
            started = time.perf_counter()
            capped = ["prlimit", f"--data={MEMORY_CAP}", *map(str, [PROGRAM, *arguments])]
            done = subprocess.run(capped, capture_output=True, text=True, check=False)
            said = done.stderr.strip().replace(usual, "")
            print(f"{title:16} status {done.returncode} in {time.perf_counter() - started:5.2f} s  {said}")


if __name__ == "__main__":
    main()
