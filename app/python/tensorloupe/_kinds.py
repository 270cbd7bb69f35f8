"""Tells what an object is, without importing a library that the script has not."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any


def is_instance(thing: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], name))


def is_tensor(thing: object) -> bool:
    return is_instance(thing, "torch", "Tensor")


def is_array(thing: object) -> bool:
    return is_tensor(thing) or is_instance(thing, "numpy", "ndarray")


def is_module(thing: object) -> bool:
    return is_instance(thing, "torch.nn", "Module")


def is_pil_image(thing: object) -> bool:
    return is_instance(thing, "PIL.Image", "Image")


def is_path(thing: object) -> bool:
    return isinstance(thing, (str, os.PathLike))


def is_tokenizer(thing: object) -> bool:
    return hasattr(thing, "get_vocab") and not is_module(thing)


def is_image_processor(thing: object) -> bool:
    return hasattr(thing, "preprocess") and hasattr(thing, "save_pretrained") and not is_module(thing)


def is_list_of(thing: Any, test: Callable[[Any], bool]) -> bool:
    return (
        isinstance(thing, Sequence)
        and not isinstance(thing, str)
        and len(thing) > 0
        and all(map(test, thing))
    )


def is_texts(thing: object) -> bool:
    return is_list_of(thing, lambda each: isinstance(each, str))
