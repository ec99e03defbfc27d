"""The ops of arith, math and index, on every pair of some awkward numbers."""

import itertools

import mlir_runner
import numpy as np
import upstream_levels

INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
FUNCTIONS = """absf floor ceil round roundeven trunc sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin
acos atan sinh cosh tanh asinh acosh atanh erf erfc"""


def add(name, element, left, right, ops):
    """Each op is its text after `=`, and the types of its results."""
    inputs = [np.array(side, mlir_runner.DTYPES[element]) for side in zip(*itertools.product(left, right), strict=True)]
    lines = [f"%r{at}:{len(types)} = {text}" for at, (text, *types) in enumerate(ops)]
    results = [(f"%r{at}#{number}", own) for at, (_, *types) in enumerate(ops) for number, own in enumerate(types)]
    given, *tensors = (f"tensor<{len(inputs[0])}x{own}>" for own in [element, *(own for _, own in results)])
    gives, maps = ", ".join(tensors), ", ".join(["affine_map<(i) -> (i)>"] * (2 + len(results)))
    text = [
        f"func.func @main(%x: {given}, %y: {given}) -> ({gives}) {{",
        *(f"%e{at} = tensor.empty() : {own}" for at, own in enumerate(tensors)),
        f'%all:{len(results)} = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}',
        f"ins(%x, %y : {given}, {given}) outs({', '.join(f'%e{at}' for at in range(len(results)))} : {gives}) {{",
        f"^body(%a: {element}, %b: {element}, {', '.join(f'%o{at}: {own}' for at, (_, own) in enumerate(results))}):",
        *lines,
        f"linalg.yield {', '.join(value for value, _ in results)} : {', '.join(own for _, own in results)}",
        f"}} -> ({gives})",
        f"return {', '.join(f'%all#{at}' for at in range(len(results)))} : {gives}\n}}",
    ]
    upstream_levels.add(name, "\n".join(text), ["written", "cf"], inputs=inputs)


def binary(dialect, names, element):
    return [(f"{dialect}.{name} %a, %b : {element}", element) for name in names.split()]


def casts(names, source, target):
    return [(f"arith.{name} %a : {source} to {target}", target) for name in names.split()]


for element, numbers in {
    "i1": [0, 1],
    "i8": [0, 1, -1, 7, -7, 127, -128],
    "i32": [0, 1, -1, 46341, -7, 2**31 - 1, -(2**31)],
    "i64": [0, 1, -1, 2**40 + 1, -7, 2**63 - 1, -(2**63)],
}.items():
    ops = binary("arith", "addi subi muli andi ori xori maxsi maxui minsi minui", element)
    ops += [(f"arith.cmpi {predicate}, %a, %b : {element}", "i1") for predicate in INTEGER_PREDICATES.split()]
    ops += casts("sitofp uitofp", element, "f32") + casts("index_cast index_castui", element, "index")
    ops.append((f"arith.addui_extended %a, %b : {element}, i1", element, "i1"))
    if element != "i64":
        ops += casts("extsi extui", element, "i64")
        ops += [(f"arith.mul{sign}i_extended %a, %b : {element}", element, element) for sign in "su"]
    if element != "i1":
        ops += casts("trunci", element, "i1")
        ops += [(f"math.{name} %a : {element}", element) for name in ("absi", "ctlz", "cttz", "ctpop")]
        divisions = binary("arith", "divsi divui remsi remui floordivsi ceildivsi ceildivui", element)
        add(f"division_{element}", element, numbers[:-1], [1, -1, 2, -2, 7, 100], divisions)
        add(f"shifts_{element}", element, numbers, [0, 1, 7], binary("arith", "shli shrsi shrui", element))
    add(f"integers_{element}", element, numbers, numbers, ops)

ops = [(f"index.{name} %a, %b", "index") for name in ("add", "sub", "mul", "divs", "divu", "rems", "maxu", "floordivs")]
ops += [(f"index.cmp {predicate}(%a, %b)", "i1") for predicate in INTEGER_PREDICATES.split()]
for result in ("d0 mod 3", "d0 floordiv 3", "d0 ceildiv 3", "d0 * 2 - s0"):
    ops.append((f"affine.apply affine_map<(d0)[s0] -> ({result.replace('s0', '4')})>(%a)[%three]", "index"))
ops = [("index.constant 3", "index"), *((text.replace("%three", "%r0"), own) for text, own in ops)]
ops += [(f"affine.{name} affine_map<(a, b) -> (a, b, 2)>(%a, %b)", "index") for name in ("min", "max")]
ops.append(("affine.delinearize_index %a into (2, 3) : index, index", "index", "index"))
ops.append(("affine.linearize_index [%a, %b] by (5) : index", "index"))
add("index", "index", [0, 1, -1, 5, -7, 9], [1, -2, 3], ops)

for element in ("f32", "f64"):
    numbers = [0.0, -0.0, 0.3, -0.75, 1.0, 2.5, -3.5, 11.0, np.inf, -np.inf, np.nan]
    ops = binary("arith", "addf subf mulf divf maximumf minimumf maxnumf minnumf", element)
    ops += [(f"arith.cmpf {predicate}, %a, %b : {element}", "i1") for predicate in FLOAT_PREDICATES.split()]
    ops += [(f"math.{name} %a : {element}", "i1") for name in ("isnan", "isfinite")]
    add(f"floats_{element}", element, numbers, numbers, ops)
    ops = [(f"math.{name} %a : {element}", element) for name in FUNCTIONS.split()]
    add(f"functions_{element}", element, numbers, [0], [*ops, (f"arith.negf %a : {element}", element)])
    ops = binary("math", "powf atan2 copysign", element) + binary("arith", "remf", element)
    ops += [(f"math.fma %a, %b, %a : {element}", element), *casts("fptosi", element, "i8")]
    ops += casts("bitcast", element, f"i{element[1:]}")
    ops += casts("extf", "f32", "f64") if element == "f32" else casts("truncf", "f64", "f32")
    add(f"finite_{element}", element, numbers[2:8], numbers[2:8], ops)
add("unsigned_floats", "f32", [0.0, 0.9, 127.5, 200.0, 255.0], [0], casts("fptoui", "f32", "i8"))
