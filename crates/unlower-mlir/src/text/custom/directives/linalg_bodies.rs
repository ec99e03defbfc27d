//! The bodies of named linalg ops, which text leaves out and bytecode stores.

use unlower_decode::Result;
use unlower_ir::{AffineMap, AttrId, Attribute, FloatKind, Type, TypeId, ValueId};

use super::linalg::element_types;
use crate::text::custom::draft::Reading;
use crate::text::custom::implied::Body;
use crate::text::custom::syntax::Target;
use crate::versions::Versions;

/// For each function: the op for floats, integers, booleans and complex numbers.
const FUNCTIONS: &[(&str, [&str; 4])] = &[
    ("add", ["arith.addf", "arith.addi", "arith.ori", "complex.add"]),
    ("sub", ["arith.subf", "arith.subi", "", "complex.sub"]),
    ("mul", ["arith.mulf", "arith.muli", "arith.andi", "complex.mul"]),
    ("div", ["arith.divf", "arith.divsi", "", "complex.div"]),
    ("div_unsigned", ["", "arith.divui", "", ""]),
    ("max_signed", ["arith.maximumf", "arith.maxsi", "arith.maxsi", ""]),
    ("min_signed", ["arith.minimumf", "arith.minsi", "arith.minsi", ""]),
    ("max_unsigned", ["arith.maximumf", "arith.maxui", "arith.maxui", ""]),
    ("min_unsigned", ["arith.minimumf", "arith.minui", "arith.minui", ""]),
    ("powf", ["math.powf", "", "", ""]),
    ("negf", ["arith.negf", "", "", ""]),
    ("abs", ["math.absf", "", "", ""]),
    ("select", ["arith.select"; 4]),
];
const MATH: &str =
    "exp log ceil floor round sqrt rsqrt tanh erf sin cos tan acos acosh asin asinh atan atanh log10 log1p log2";
/// These call the float maximum `arith.maxf`.
const BEFORE_MAXIMUMF: Versions = Versions::between(16, 17);

/// What a named op computes from its block's arguments, the last of which is the output.
enum Formula {
    /// The first input, converted if `casts`.
    Copy { casts: bool },
    /// A function of the inputs, which are converted first if `casts`.
    Apply { function: String, casts: bool },
    /// `output + a * b`, with zero points subtracted if there are four inputs.
    MultiplyAdd,
    /// `function(output, input)`
    Pool(&'static str),
    /// A number between two bounds, drawn from a seed and the two indices.
    Random,
}

fn formula(op: &str, function: Option<String>) -> Option<Formula> {
    let apply = |function: &str| Formula::Apply { function: function.to_owned(), casts: op.starts_with("elemwise") };
    let contractions = ["conv", "mat", "mmt4d", "dot", "contract"];
    Some(match op {
        "transpose" | "broadcast" => Formula::Copy { casts: false },
        "copy" | "fill" => Formula::Copy { casts: true },
        "fill_rng_2d" => Formula::Random,
        "elementwise" => apply(&function?),
        "elemwise_unary" => apply(function.as_deref().unwrap_or("exp")),
        "elemwise_binary" => apply(function.as_deref().unwrap_or("add")),
        "max" | "min" => apply(&format!("{op}_signed")),
        _ if op.starts_with("pooling") => {
            let kinds = [
                ("sum", "add"),
                ("max", "max_signed"),
                ("min", "min_signed"),
                ("max_unsigned", "max_unsigned"),
                ("min_unsigned", "min_unsigned"),
            ];
            Formula::Pool(kinds.into_iter().find(|kind| op.ends_with(kind.0))?.1)
        }
        _ if contractions.iter().any(|part| op.contains(part)) && !op.contains("scaled") => Formula::MultiplyAdd,
        _ => apply(op),
    })
}

pub(super) fn named_body(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    let context = &reading.parser.ir.context;
    let word = |name: &str| Some(context.text(context.as_string(reading.get(name)?)?).into_owned());
    let name = context.text(reading.name).into_owned();
    let op = name.trim_start_matches("linalg.");
    let is_unsigned = word("cast").is_some_and(|cast| cast == "cast_unsigned") || op.ends_with("_unsigned");
    let formula = formula(op, word("kind").or_else(|| word("fun")));
    imply_indexing_maps(reading, op)?;
    let (types, possible) = (element_types(reading, Target::AllOperands), reading.parser.evidence.likely());
    let has_maximumf = !possible.without(BEFORE_MAXIMUMF).is_empty();
    let mut scalars = Scalars { body: reading.implied_body(types)?, is_unsigned, has_maximumf };
    let result = formula.and_then(|formula| scalars.evaluate(&formula));
    scalars.body.finish("linalg.yield", result.as_slice());
    reading.parser.evidence.chose(if has_maximumf { Versions::ALL.without(BEFORE_MAXIMUMF) } else { BEFORE_MAXIMUMF });
    if result.is_none() {
        reading.parser.notes.add(format!("The text leaves out the body of `{name}`, and it is not known"));
    }
    Ok(())
}

/// The ops that may be given indexing maps store their default ones too.
fn imply_indexing_maps(reading: &mut Reading<'_, '_, '_>, op: &str) -> Result<()> {
    let rank = reading.parser.ir.context[reading.type_of(Target::Operand(1))].shape().map_or(0, <[i64]>::len) as u32;
    let (loops, picked): (u32, Vec<Vec<u32>>) = match op {
        _ if reading.syntax.attribute(b"indexing_maps").is_none() || reading.get("indexing_maps").is_some() => {
            return Ok(());
        }
        "elementwise" => (rank, vec![(0..rank).collect(); reading.draft.operands.len()]),
        // An older version would take them for another attribute, and a newer one fills them in itself.
        _ if reading.candidates.may_lack("indexing_maps", reading.parser.evidence.likely()) => return Ok(()),
        "matmul" => (3, vec![vec![0, 2], vec![2, 1], vec![0, 1]]),
        "batch_matmul" => (4, vec![vec![0, 1, 3], vec![0, 3, 2], vec![0, 1, 2]]),
        "batch_reduce_matmul" => (4, vec![vec![0, 1, 3], vec![0, 3, 2], vec![1, 2]]),
        _ => return Ok(()),
    };
    crate::limits::AFFINE_INPUTS.check(loops as usize, reading.parser.text.at)?;
    let context = reading.context();
    let maps: Vec<_> = picked
        .into_iter()
        .map(|picked| context.attribute(Attribute::AffineMap(Box::new(AffineMap::selecting(loops, picked)))))
        .collect();
    let maps = context.array(maps);
    reading.imply("indexing_maps", maps);
    Ok(())
}

struct Scalars<'a> {
    body: Body<'a>,
    is_unsigned: bool,
    has_maximumf: bool,
}

impl Scalars<'_> {
    fn evaluate(&mut self, formula: &Formula) -> Option<ValueId> {
        let arguments = self.body.arguments.clone();
        let (&output, inputs) = arguments.split_last()?;
        let ty = self.body.ir[output].ty;
        match (formula, inputs) {
            (Formula::Copy { casts: false }, &[input]) => Some(input),
            (Formula::Copy { casts: true }, &[input]) => self.cast(input, ty),
            (Formula::Apply { function, casts }, _) => {
                let inputs = inputs
                    .iter()
                    .map(|&input| if *casts { self.cast(input, ty) } else { Some(input) })
                    .collect::<Option<Vec<_>>>()?;
                self.function(function, &inputs)
            }
            (Formula::Pool(function), &[input, _]) => {
                self.cast(input, ty).and_then(|input| self.function(function, &[output, input]))
            }
            (Formula::MultiplyAdd, &[a, b, ref zero_points @ ..]) => {
                let factors = [self.shifted(a, zero_points.first(), ty)?, self.shifted(b, zero_points.get(1), ty)?];
                self.function("mul", &factors).and_then(|product| self.function("add", &[output, product]))
            }
            (Formula::Random, &[low, high, seed]) => {
                self.random(low, high, seed).and_then(|drawn| self.cast(drawn, ty))
            }
            _ => None,
        }
    }

    /// Two steps of a linear congruential generator, scaled to the range. The ops are in the order that MLIR builds them.
    fn random(&mut self, low: ValueId, high: ValueId, seed: ValueId) -> Option<ValueId> {
        let [int, double] = [Type::int(32), Type::Float(FloatKind::F64)].map(|ty| self.body.ir.context.ty(ty));
        let offset = self.integer(i32::MAX.into(), double)?;
        let (column, mut state) = (self.index(1, int)?, seed);
        for index in [self.index(0, int)?, column] {
            state = self.function("add", &[index, state])?;
            for (function, constant) in [("mul", 1_103_515_245), ("add", 12_345)] {
                let constant = self.integer(constant, int)?;
                state = self.function(function, &[state, constant])?;
            }
        }
        let drawn = self.cast(state, double).and_then(|state| self.function("add", &[offset, state]))?;
        let range = self.function("sub", &[high, low])?;
        let per_step = self.float(2.328_306_4e-10, FloatKind::F64);
        let step = self.function("mul", &[range, per_step])?;
        self.function("mul", &[drawn, step]).and_then(|scaled| self.function("add", &[scaled, low]))
    }

    fn index(&mut self, dimension: i64, to: TypeId) -> Option<ValueId> {
        let context = &mut self.body.ir.context;
        let (dimension, ty) = (context.integer(64, dimension), context.ty(Type::Index));
        let attributes = context.record([("dim", dimension)]);
        let index = self.op("linalg.index", attributes, &[], ty);
        self.cast(index, to)
    }

    fn integer(&mut self, value: i64, to: TypeId) -> Option<ValueId> {
        let context = &mut self.body.ir.context;
        let (value, ty) = (context.integer(64, value), context.ty(Type::int(64)));
        let constant = self.constant(value, ty);
        self.cast(constant, to)
    }

    fn float(&mut self, value: f64, kind: FloatKind) -> ValueId {
        let ty = self.body.ir.context.ty(Type::Float(kind));
        let value = self.body.ir.context.attribute(Attribute::Float { ty, bits: kind.round(value) });
        self.constant(value, ty)
    }

    fn constant(&mut self, value: AttrId, ty: TypeId) -> ValueId {
        let attributes = self.body.ir.context.record([("value", value)]);
        self.op("arith.constant", attributes, &[], ty)
    }

    fn shifted(&mut self, value: ValueId, zero_point: Option<&ValueId>, ty: TypeId) -> Option<ValueId> {
        let value = self.cast(value, ty)?;
        zero_point.map_or(Some(value), |&zero_point| {
            self.cast(zero_point, ty).and_then(|zero_point| self.function("sub", &[value, zero_point]))
        })
    }

    fn op(&mut self, name: &str, attributes: AttrId, operands: &[ValueId], ty: TypeId) -> ValueId {
        let name = self.body.ir.context.symbol(name);
        self.body.apply(name, attributes, operands, ty)
    }

    fn function(&mut self, function: &str, inputs: &[ValueId]) -> Option<ValueId> {
        let ty = self.body.ir[*inputs.last()?].ty;
        let context = &mut self.body.ir.context;
        let class = match context[ty] {
            Type::Float(kind) if function == "reciprocal" => return self.reciprocal(inputs[0], kind),
            _ if function == "square" => return self.function("mul", &[inputs[0]; 2]),
            Type::Float(_) => 0,
            Type::Integer { width: 1, .. } => 2,
            Type::Complex(_) => 3,
            _ => 1,
        };
        let name = match FUNCTIONS.iter().find(|known| known.0 == function) {
            Some((_, ops)) if self.has_maximumf => ops[class].to_owned(),
            Some((_, ops)) => ops[class].replace("imumf", "f"),
            None => MATH.split(' ').find(|&known| known == function).map(|name| format!("math.{name}"))?,
        };
        (!name.is_empty()).then(|| self.op(&name, AttrId::EMPTY, inputs, ty))
    }

    fn reciprocal(&mut self, value: ValueId, kind: FloatKind) -> Option<ValueId> {
        let one = self.float(1.0, kind);
        self.function("div", &[one, value])
    }

    fn cast(&mut self, value: ValueId, to: TypeId) -> Option<ValueId> {
        let from = self.body.ir[value].ty;
        let by_sign = |signed, unsigned| if self.is_unsigned { unsigned } else { signed };
        let name = match (&self.body.ir.context[from], &self.body.ir.context[to]) {
            _ if from == to => return Some(value),
            (Type::Float(_), Type::Integer { .. }) => by_sign("arith.fptosi", "arith.fptoui"),
            (Type::Integer { .. }, Type::Float(_)) => by_sign("arith.sitofp", "arith.uitofp"),
            (Type::Index, Type::Integer { .. }) => "arith.index_cast",
            (Type::Integer { width: from, .. }, Type::Integer { width: to, .. }) if from < to => {
                by_sign("arith.extsi", "arith.extui")
            }
            (Type::Integer { width: from, .. }, Type::Integer { width: to, .. }) if from > to => "arith.trunci",
            (Type::Float(from), Type::Float(to)) if from.width() < to.width() => "arith.extf",
            (Type::Float(from), Type::Float(to)) if from.width() > to.width() => "arith.truncf",
            _ => return None,
        };
        Some(self.op(name, AttrId::EMPTY, &[value], to))
    }
}
