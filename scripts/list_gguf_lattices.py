"""Writes resources/gguf-lattices.txt: the fixed points that GGUF's IQ types refer to by number.

A line has the type, its levels, and for each coordinate of each point the number of its level.
"""

from pathlib import Path

from gguf import quants

OUTPUT = Path(__file__).resolve().parent.parent / "resources" / "gguf-lattices.txt"


def line_for(name: str) -> str:
    block_type = getattr(quants, name)
    block_type.init_grid()
    levels = list(block_type.grid_map)
    digits = "".join(str(levels.index(value)) for value in block_type.grid.flatten())
    return f"{name} {','.join(map(str, levels))} {digits}\n"


if __name__ == "__main__":
    OUTPUT.write_text("".join(map(line_for, ["IQ1_S", "IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S"])))
