"""What XNNPACK and the GPU delegate will not take of a .tflite file.

The GPU delegate's conditions are read from its source (model_builder.cc, model.cc and
gpu_compatibility.cc). Its Python analyzer is no substitute: in 2.22 it passes every model.
"""

from collections.abc import Iterator

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_BINARY = "ADD DIV MAXIMUM MINIMUM MUL POW SQUARED_DIFFERENCE SUB".split()
# The newest version of each operator that the GPU delegate takes.
_VERSIONS = {
    name: version
    for version, names in {
        1: "PRELU RESHAPE",
        2: """ABS ADD AVERAGE_POOL_2D CONCATENATION COS DIV ELU EXP GELU LEAKY_RELU LOG LOGISTIC
            MAXIMUM MAX_POOL_2D MINIMUM MIRROR_PAD NEG PAD POW QUANTIZE RELU RELU6 RSQRT SIN SLICE
            SOFTMAX SPACE_TO_DEPTH SQRT SQUARE SQUARED_DIFFERENCE SUB TANH""",
        3: "DEQUANTIZE MUL RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR TRANSPOSE_CONV",
        4: "STRIDED_SLICE TRANSPOSE",
        6: "CONV_2D DEPTHWISE_CONV_2D",
        9: "FULLY_CONNECTED",
        99: """BATCH_MATMUL DEPTH_TO_SPACE HARD_SWISH MEAN PACK REDUCE_MAX REDUCE_MIN REDUCE_PROD
            SPLIT SPLIT_V SUM TILE UNPACK""",
    }.items()
    for name in names.split()
}

Shape = tuple[int, ...]


def xnnpack_refusal(content: bytes) -> str | None:
    """Why XNNPACK does not take the whole graph as one partition, if it does not."""
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    operators = interpreter._get_ops_details()
    partitions = [op for op in operators if op["op_name"] == "DELEGATE"]
    result = interpreter.get_output_details()[0]
    # An int8 file first shifts each uint8 input by 128, which LiteRT does for itself.
    shifted = {op["inputs"][0]: op["outputs"][0] for op in operators if op["op_name"] == "QUANTIZE"}
    firsts = {
        shifted[source["index"]] if source["dtype"] == np.uint8 else source["index"]
        for source in interpreter.get_input_details()
    }
    if (
        len(partitions) == 1
        and firsts <= set(partitions[0]["inputs"])
        and result["index"] in partitions[0]["outputs"]
    ):
        return None
    return f"leaves a part of the graph to slower kernels (partitions: {len(partitions)})"


def _broadcasts(name: str, a: Shape, b: Shape) -> bool:
    short, long = sorted((a, b), key=len)
    if len(short) == len(long):
        smaller = {x < y for x, y in zip(a, b, strict=True) if x != y}
        return name != "MUL" or len(smaller) < 2
    return len(short) < 2 or (len(long) == 4 and (len(short) == 3 or short[1] in (1, long[3])))


def _faults(
    name: str, operator: schema.OperatorT, shapes: list[Shape], computed: list[Shape]
) -> Iterator[str]:
    """`shapes` are the inputs'; `computed` are those of the inputs and outputs that vary."""
    options = operator.builtinOptions
    # It reads the first axis as the batch, which must be the same throughout.
    for shape in computed:
        if len(shape) > 4 or shape[:1] != (1,):
            yield f"on a tensor of shape {list(shape)}"
    if name in _BINARY and not _broadcasts(name, *shapes):
        yield f"of shapes {list(shapes[0])} and {list(shapes[1])}"
    if name in _BINARY and name not in ("ADD", "MUL") and len(set(operator.inputs)) == 1:
        yield "of a tensor with itself"
    if name == "DEPTHWISE_CONV_2D" and options.depthMultiplier != 1 != shapes[0][3]:
        yield "with a depth multiplier"
    if name == "MIRROR_PAD" and options.mode != schema.MirrorPadMode.REFLECT:
        yield "that is symmetric"
    if name == "STRIDED_SLICE" and (
        options.ellipsisMask or options.newAxisMask or options.shrinkAxisMask
    ):
        yield "that changes the rank"
    if name in ("SLICE", "STRIDED_SLICE", "PAD", "MIRROR_PAD") and len(shapes[0]) < 3:
        yield "below rank 3"


def gpu_refusals(content: bytes) -> list[str]:
    """Each kind of operator that the GPU delegate will not take."""
    model = schema.ModelT.InitFromPackedBuf(content)
    graph, refusals = model.subgraphs[0], []
    shapes = [() if t.shape is None else tuple(t.shape.tolist()) for t in graph.tensors]
    varying = set(graph.inputs)
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        name = _NAMES[code.builtinCode]
        if not varying.isdisjoint(operator.inputs):
            varying.update(operator.outputs)
        if name not in _VERSIONS:
            refusals.append(name)
        elif code.version > _VERSIONS[name]:
            refusals.append(f"{name} in version {code.version}")
        else:
            given = [shapes[index] for index in operator.inputs]
            computed = [shapes[i] for i in (*operator.inputs, *operator.outputs) if i in varying]
            refusals += [f"{name} {fault}" for fault in _faults(name, operator, given, computed)][
                :1
            ]
    return list(dict.fromkeys(refusals))
