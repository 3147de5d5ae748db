"""Writes the first stages of a MobileNetV3 (Howard et al., 2019) as ONNX, straight from timm's weights.

The weights' shapes give most of the architecture, so this needs neither PyTorch nor timm.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .features import INPUT, OUTPUTS, STRIDES
from .segmenter import IMAGENET_MEAN, IMAGENET_SPREAD
from .store import require

OPSET, IR_VERSION = 14, 7  # The oldest with HardSwish, so that an old onnxruntime on a robot loads the file.
EPSILON = 1e-5  # Of the batch normalisations.


class Backbone(NamedTuple):
    repository: str
    stages: tuple[tuple[int, str], ...]  # The stride and the activation of each, as far as stride 16.


BACKBONES = {
    "large": Backbone(
        "timm/mobilenetv3_large_100.ra_in1k",
        ((1, "Relu"), (2, "Relu"), (2, "Relu"), (2, "HardSwish"), (1, "HardSwish")),
    ),
    "small": Backbone(
        "timm/mobilenetv3_small_100.lamb_in1k", ((2, "Relu"), (2, "Relu"), (2, "HardSwish"), (1, "HardSwish"))
    ),
}


def exported(backbone: Backbone, weights: dict[str, np.ndarray]) -> bytes:
    """Return an ONNX model from BGR uint8 (1, H, W, 3) to the last map (1, C, H / s, W / s) at each stride."""
    graph = _Graph(weights)
    x = graph.add("Gather", graph.add("Cast", INPUT, to=graph.onnx.TensorProto.FLOAT), np.array([2, 1, 0]), axis=3)
    x = graph.add("Div", graph.add("Sub", x, IMAGENET_MEAN), IMAGENET_SPREAD)
    x = graph.add("HardSwish", graph.normalised(graph.add("Transpose", x, perm=[0, 3, 1, 2]), "conv_stem", "bn1", 2))
    reached, maps = 2, {}
    for stage, (stride, activation) in enumerate(backbone.stages):
        blocks = {int(name.split(".")[2]) for name in weights if name.startswith(f"blocks.{stage}.")}
        for block in sorted(blocks):
            x = graph.block(x, f"blocks.{stage}.{block}.", stride if block == 0 else 1, activation)
        reached *= stride
        maps[reached] = x
    return graph.serialised([maps[stride] for stride in STRIDES], f"From {backbone.repository}; licence: Apache-2.0.")


class _Graph:
    """Each method adds nodes after the value named `x`, and returns the name of their result."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.onnx = require("onnx", "exporting the backbone")
        self._weights = weights
        self._nodes: list[object] = []
        self._constants: list[object] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        name = f"{operator}{len(self._nodes)}"
        names = [each if isinstance(each, str) else f"{name}.{place}" for place, each in enumerate(inputs)]
        arrays = [pair for pair in zip(inputs, names) if isinstance(pair[0], np.ndarray)]
        self._constants += [self.onnx.numpy_helper.from_array(*pair) for pair in arrays]
        self._nodes.append(self.onnx.helper.make_node(operator, names, [name], **attributes))
        return name

    def normalised(self, x: str, convolution: str, norm: str, stride: int = 1) -> str:
        """Convolve, with the batch normalisation folded in."""
        kernel = self._weights[f"{convolution}.weight"]
        gain, bias, mean, variance = (
            self._weights[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + EPSILON)
        groups = len(kernel) if convolution.endswith("_dw") else 1
        layout = {"strides": [stride] * 2, "pads": [kernel.shape[2] // 2] * 4, "group": groups}
        return self.add("Conv", x, kernel * scale[:, None, None, None], bias - mean * scale, **layout)

    def block(self, x: str, name: str, stride: int, activation: str) -> str:
        """Widen (but for the first block), filter each channel, weigh the channels, and narrow again."""
        widens = f"{name}conv_pwl.weight" in self._weights
        layers = ("conv_pw", "conv_dw", "conv_pwl") if widens else ("conv_dw", "conv_pw")
        y = x
        for place, layer in enumerate(layers, 1):
            y = self.normalised(y, name + layer, f"{name}bn{place}", stride if layer == "conv_dw" else 1)
            if layer != layers[-1]:
                y = self.add(activation, y)
            if layer == "conv_dw" and f"{name}se.conv_reduce.weight" in self._weights:
                y = self._excited(y, f"{name}se.")
        first, last = (self._weights[f"{name}{layer}.weight"] for layer in (layers[0], layers[-1]))
        return self.add("Add", x, y) if stride == 1 and first.shape[1 if widens else 0] == len(last) else y

    def _excited(self, x: str, name: str) -> str:
        reduce, expand = (
            [self._weights[f"{name}conv_{layer}.{part}"] for part in ("weight", "bias")]
            for layer in ("reduce", "expand")
        )
        squeezed = self.add("Relu", self.add("Conv", self.add("GlobalAveragePool", x), *reduce))
        return self.add("Mul", x, self.add("HardSigmoid", self.add("Conv", squeezed, *expand), alpha=1 / 6))

    def serialised(self, maps: list[str], about: str) -> bytes:
        helper, types = self.onnx.helper, self.onnx.TensorProto
        nodes = self._nodes + [helper.make_node("Identity", [each], [name]) for each, name in zip(maps, OUTPUTS)]
        image = helper.make_tensor_value_info(INPUT, types.UINT8, [1, "height", "width", 3])
        outputs = [helper.make_tensor_value_info(name, types.FLOAT, [1, None, None, None]) for name in OUTPUTS]
        graph = helper.make_graph(nodes, "backbone", [image], outputs, self._constants)
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(
            graph, opset_imports=opsets, ir_version=IR_VERSION, doc_string=about
        ).SerializeToString()
