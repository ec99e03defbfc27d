"""Which dialects the tables cover."""

# Dialect name: the TableGen files that define its ops, under `mlir/`. Not every release has each.
UPSTREAM = {
    "affine": ["Dialect/Affine/IR/AffineOps"],
    "arith": ["Dialect/Arith/IR/ArithOps"],
    "bufferization": ["Dialect/Bufferization/IR/BufferizationOps"],
    "builtin": ["IR/BuiltinOps"],
    "cf": ["Dialect/ControlFlow/IR/ControlFlowOps"],
    "complex": ["Dialect/Complex/IR/ComplexOps"],
    "func": ["Dialect/Func/IR/FuncOps"],
    "index": ["Dialect/Index/IR/IndexOps"],
    "linalg": [f"Dialect/Linalg/IR/Linalg{part}Ops" for part in ("", "Structured", "Relayout")],
    "llvm": ["Dialect/LLVMIR/LLVMOps", "Dialect/LLVMIR/LLVMIntrinsicOps"],
    "math": ["Dialect/Math/IR/MathOps"],
    "memref": ["Dialect/MemRef/IR/MemRefOps"],
    "ml_program": ["Dialect/MLProgram/IR/MLProgramOps"],
    "quant": ["Dialect/Quant/QuantOps", "Dialect/Quant/IR/QuantOps"],
    "scf": ["Dialect/SCF/IR/SCFOps"],
    "shape": ["Dialect/Shape/IR/ShapeOps"],
    "tensor": ["Dialect/Tensor/IR/TensorOps"],
    "tosa": ["Dialect/Tosa/IR/TosaOps"],
    "ub": ["Dialect/UB/IR/UBOps"],
    "vector": ["Dialect/Vector/IR/VectorOps"],
}
OPENXLA = ("chlo", "mhlo", "sdy", "stablehlo", "vhlo")
# torch-mlir's wheel has bindings for the first, and jaxlib's for the second.
BOUND = ("torch", "tt")


def is_covered(op: str) -> bool:
    dialect = op.split(".")[0]
    return dialect in UPSTREAM or dialect in OPENXLA or dialect in BOUND
