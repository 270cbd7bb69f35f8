"""The Model page beside Netron's layout, which runs in Node.js. Run it under xvfb-run."""

import json
import subprocess
import tempfile
from pathlib import Path

import netron
import numpy as np
import onnx
from huggingface_hub import snapshot_download
from measure import PROGRAM
from onnx import TensorProto, helper, numpy_helper

NODES = 20_000
WIDTH = 64
LONGEST_WAIT = 300

# With the settings of Netron's own view, and no time for reading the file or for drawing.
NETRON_LAYOUT = """
import { readFileSync } from 'node:fs';
const { layout } = await import(process.argv[1]);
const graph = JSON.parse(readFileSync(process.argv[2]));
const nodes = graph.nodes.map((node, place) => ({ v: `${place}`, width: 120, height: 40, parent: null }));
const edges = graph.nodes.flatMap((node, place) => [...new Set(node.inputs)].map((from) => (
    { v: `${from}`, w: `${place}`, minlen: 1, weight: 1,
      width: 60, height: 12, labeloffset: 10, labelpos: 'r' })));
const started = performance.now();
const ranker = nodes.length > 3000 ? 'longest-path' : undefined;
layout(nodes, edges, { nodesep: 20, ranksep: 20, ranker }, {});
console.log(((performance.now() - started) / 1000).toFixed(2), 's');
"""


def write_transformer(path: Path, count: int, has_modules: bool) -> None:
    """Blocks of 26 nodes, with their norms spelt out, two shortcuts, and one mask that they all read."""
    nodes: list[onnx.NodeProto] = []
    weights = [numpy_helper.from_array(np.array(2, np.float32), "two")]

    def call(module: str, kind: str, *inputs: str) -> str:
        name = f"/{module}/{kind}_{len(nodes)}" if has_modules else f"{kind}_{len(nodes)}"
        settings = {"ReduceMean": {"axes": [-1]}, "Transpose": {"perm": [0, 2, 1]}}.get(kind, {})
        nodes.append(helper.make_node(kind, inputs, [f"{name}_output"], name, **settings))
        return f"{name}_output"

    def linear(module: str, value: str) -> str:
        weights.append(numpy_helper.from_array(np.zeros((WIDTH, WIDTH), np.float32), f"{module}.weight"))
        return call(module, "MatMul", value, f"{module}.weight")

    def norm(module: str, value: str) -> str:
        centred = call(module, "Sub", value, call(module, "ReduceMean", value))
        variance = call(module, "ReduceMean", call(module, "Pow", centred, "two"))
        return call(module, "Div", centred, call(module, "Sqrt", variance))

    value = "x"
    for block in (f"blocks.{number}" for number in range(count // 26 + 1)):
        normed = norm(f"{block}/norm1", value)
        query, key, values = (linear(f"{block}/attn/{part}", normed) for part in "qkv")
        scores = call(f"{block}/attn", "MatMul", query, call(f"{block}/attn", "Transpose", key))
        shares = call(f"{block}/attn", "Softmax", call(f"{block}/attn", "Add", scores, "mask"))
        attended = linear(f"{block}/attn/o", call(f"{block}/attn", "MatMul", shares, values))
        value = call(block, "Add", value, attended)
        hidden = call(f"{block}/mlp", "Relu", linear(f"{block}/mlp/fc1", norm(f"{block}/norm2", value)))
        value = call(block, "Add", value, linear(f"{block}/mlp/fc2", hidden))
    shapes = {"x": [1, 16, WIDTH], "mask": [1, 16, 16], value: [1, 16, WIDTH]}
    ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
    graph = helper.make_graph(nodes, "transformer", ends[:2], ends[2:], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)


def time_netron(model: str | Path, folder: Path) -> str:
    described = subprocess.run([PROGRAM, "model", model, "--json"], capture_output=True, check=True).stdout
    (folder / "graph.json").write_text(json.dumps({"nodes": json.loads(described)["nodes"]}))
    layout = folder / "dagre.mjs"
    layout.write_text((Path(netron.__file__).parent / "dagre.js").read_text())
    command = ["node", "--input-type=module", "-e", NETRON_LAYOUT, str(layout), str(folder / "graph.json")]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=LONGEST_WAIT, check=False)
    except subprocess.TimeoutExpired:
        return f"not done after {LONGEST_WAIT} s"
    return done.stdout.strip() or f"failed: {done.stderr[-300:]}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        resnet = snapshot_download("timm/resnet50.a1_in1k", allow_patterns=["*.safetensors", "config.json"])
        models: dict[str, str | Path] = {"ResNet-50's weights": resnet}
        for title, has_modules in (("ONNX with modules", True), ("ONNX without", False)):
            models[title] = path = folder / f"{len(models)}.onnx"
            write_transformer(path, NODES, has_modules)
        for title, model in models.items():
            print(title, flush=True)
            for _ in range(3):
                subprocess.run([PROGRAM.with_name("benchmark_graph"), model], check=True)
            if title != "ONNX with modules":  # Netron draws the two alike
                print("  Netron's layout alone:", time_netron(model, folder), flush=True)


if __name__ == "__main__":
    main()
