//! The constant tensors of a module, each with a name and its origin.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hashbrown::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::Serialize;
use unlower_analysis::{Sources, constants, scope};
use unlower_ir::{
    AttrId, Attribute, Blob, Dense, DenseLayout, FloatKind, Module, OpId, Quantized, Scalar, ScalarKind, Scheme,
    Signedness, Symbol, Type, TypeId,
};
use unlower_mlir::print::type_text;

use super::elements::{Encoding, Stored};
use crate::report::{counted, file_line, short};
use crate::{Error, resources};

/// Splats, sparse tensors and second names for one tensor may add this much to what the file stores.
const MOST_EXPANDED_BYTES: u64 = 4 << 30;
/// NumPy's limit is 64.
const HIGHEST_RANK: usize = 60;
const TYPE_LIMIT: usize = 256;
const BYTE: ScalarKind = ScalarKind::Integer { width: 8, signedness: Signedness::Unsigned };

pub(super) struct Tensor {
    /// No other has it.
    pub name: String,
    pub shape: Vec<u64>,
    pub encoding: Encoding,
    pub origin: Origin,
    data: Data,
}

enum Data {
    Dense(Dense),
    Sparse { count: u64, places: Vec<(u64, u64)>, values: Dense },
}

/// What the module says about a tensor.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub(super) struct Origin {
    #[serde(rename = "type")]
    ty: Option<String>,
    /// The node that holds it.
    node: Option<usize>,
    /// The first op that uses it, with that op's source line.
    used_by: Option<String>,
    source: Option<String>,
}

impl Tensor {
    pub fn bytes(&self) -> u64 {
        self.shape.iter().fold(self.encoding.stored.bytes() as u64, |bytes, &size| bytes.saturating_mul(size))
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        match &self.data {
            Data::Dense(dense) => self.encoding.write_dense(dense, out),
            Data::Sparse { count, places, values } => self.encoding.write_sparse(*count, places, values, out),
        }
    }
}

struct Collector<'m> {
    module: &'m Module,
    holds: fn(Stored) -> bool,
    resources: HashMap<Symbol, &'m Blob>,
    tensors: Vec<Tensor>,
    /// How often each name has been asked for.
    names: HashMap<String, usize>,
    expanded_bytes: u64,
    /// For each thing that happened: to how many tensors, and the name of the first.
    notes: BTreeMap<String, (usize, String)>,
}

/// In the module's order. `holds` says which types the format has.
pub(super) fn collect(
    module: &Module,
    holds: fn(Stored) -> bool,
    limitations: &mut Vec<String>,
) -> Result<Vec<Tensor>, Error> {
    let blobs = module.blobs();
    let mut collector = Collector {
        module,
        holds,
        resources: blobs.clone().collect(),
        tensors: Vec::new(),
        // Safetensors keeps its metadata under this one.
        names: [("__metadata__".to_owned(), 1)].into(),
        expanded_bytes: 0,
        notes: BTreeMap::new(),
    };
    let used_resources = collector.add_constants();
    for (name, data) in blobs.filter(|(name, _)| !used_resources.contains(name)) {
        collector.add_bytes(
            &short(&module.context[name]),
            data,
            Origin::default(),
            false,
            "no constant gives them a type",
        );
    }
    let note = |(what, (count, first)): (String, (usize, String))| {
        format!("{}, such as `{first}`: {what}.", counted(count, "tensor"))
    };
    let notes: Vec<String> = collector.notes.into_iter().map(note).collect();
    if collector.tensors.is_empty() {
        let reasons = unlower_read::printable(&notes.join(" "));
        return Err(Error::cannot_export(
            format!("the module has no constant tensors to write. {reasons}").trim_end_matches(['.', ' ']),
        ));
    }
    limitations.extend(notes);
    Ok(collector.tensors)
}

impl Collector<'_> {
    /// Gives the resources that they use.
    fn add_constants(&mut self) -> HashSet<Symbol> {
        let (module, context) = (self.module, &self.module.context);
        let (sources, mut first_users) = (Sources::of(module), vec![None; module.values().len()]);
        module
            .ops()
            .rev()
            .for_each(|op| module.operands(op).iter().for_each(|value| first_users[value.index()] = Some(op)));
        let (mut seen, mut used_resources) = (HashSet::new(), HashSet::new());
        for (op, constant) in constants(module) {
            let Some(ty) =
                context.plain(constant).ty().filter(|&ty| context[context.plain_type(ty)].element().is_some())
            else {
                continue;
            };
            let result = module.results(op).next();
            let given = result
                .and_then(|value| module.value_label(value))
                .map(|label| &context[label])
                .or_else(|| module.own_name(op));
            let resource =
                if let Attribute::Resource { name, .. } = context.plain(constant) { Some(*name) } else { None };
            let is_repeat = !resource.map_or_else(|| seen.insert(constant), |name| used_resources.insert(name));
            if is_repeat && given.is_none() {
                continue;
            }
            let user: Option<OpId> = result.and_then(|value| first_users[value.index()]);
            let name = given.or(resource.map(|name| &context[name])).map(short).unwrap_or_else(|| {
                let scope = scope(module, op).or_else(|| scope(module, user?));
                format!("{}.{}", short(scope.unwrap_or(b"constant")), op.index())
            });
            // The result's type has the quantisation, where the attribute's has only the storage.
            let result_type = result.map(|value| context.plain_type(module[value].ty));
            let ty = result_type
                .filter(|&result| self.quantization(result).is_some() && context[result].shape() == context[ty].shape())
                .unwrap_or(ty);
            let line = user.and_then(|user| sources.line(user)).or_else(|| sources.line(op));
            let origin = Origin {
                ty: Some(type_text(context, ty, TYPE_LIMIT)),
                node: Some(op.index()),
                used_by: user.map(|user| short(module.name(user))),
                source: line.map(|position| file_line(module, position)),
            };
            self.add_constant(&name, constant, context.plain_type(ty), origin, is_repeat);
        }
        used_resources
    }

    fn add_constant(&mut self, name: &str, constant: AttrId, ty: TypeId, origin: Origin, is_repeat: bool) {
        let context = &self.module.context;
        let shape: Option<Vec<u64>> =
            context[ty].shape().and_then(|shape| shape.iter().map(|&size| size.try_into().ok()).collect());
        let data = match context.plain(constant) {
            Attribute::Dense(dense) => Some(Data::Dense((**dense).clone())),
            Attribute::Sparse { indices, values, .. } => {
                shape.as_ref().and_then(|shape| self.sparse(shape, *indices, *values))
            }
            Attribute::Resource { name: resource, .. } => {
                let Some(&blob) = self.resources.get(resource) else {
                    return self.note(name, "left out, since the file does not have their data");
                };
                match resources::as_dense(context, ty, blob) {
                    Some(dense) => Some(Data::Dense(dense)),
                    None => return self.add_bytes(name, blob, origin, is_repeat, "their size does not fit their type"),
                }
            }
            _ => None,
        };
        let (Some(data), Some(shape)) = (data, shape.filter(|shape| shape.len() <= HIGHEST_RANK)) else {
            return self.note(name, "left out, since they are not arrays of numbers that the format can hold");
        };
        let (Data::Dense(Dense { mut scalar, .. }) | Data::Sparse { values: Dense { mut scalar, .. }, .. }) = data;
        let quantization = self.quantization(ty);
        if let (Some(Quantized { signed: false, .. }), ScalarKind::Integer { signedness, .. }) =
            (quantization, &mut scalar)
        {
            *signedness = Signedness::Unsigned;
        }
        let name = self.add(name, shape, scalar, data, origin.clone(), is_repeat);
        if let Some((name, quantized)) = name.zip(quantization.filter(|quantized| !quantized.scales.is_empty())) {
            self.add_scales(&name, quantized, &origin);
        }
    }

    fn sparse(&self, shape: &[u64], indices: AttrId, values: AttrId) -> Option<Data> {
        let context = &self.module.context;
        let (Attribute::Dense(indices), Attribute::Dense(values)) = (context.plain(indices), context.plain(values))
        else {
            return None;
        };
        let rank = shape.len() as u64;
        let count = shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size))?;
        (Some(indices.count) == values.count.checked_mul(rank)).then_some(())?;
        // A splat of indices names one place, however many there are.
        let given = if indices.layout == DenseLayout::Splat || rank == 0 { values.count.min(1) } else { values.count };
        let place = |entry: u64| {
            (0..).zip(shape).try_fold(0, |place, (axis, &size)| match indices.get(entry * rank + axis) {
                Scalar::Integer(index) if (0..size.into()).contains(&index) => Some(place * size + index as u64),
                _ => None,
            })
        };
        let mut places: Vec<(u64, u64)> =
            (0..given).map(|entry| Some((place(entry)?, entry))).collect::<Option<_>>()?;
        places.sort_unstable();
        places.dedup_by_key(|pair| pair.0);
        Some(Data::Sparse { count, places, values: (**values).clone() })
    }

    fn add_bytes(&mut self, name: &str, data: &Blob, origin: Origin, is_repeat: bool, reason: &str) {
        self.note(name, &format!("stored as plain bytes, since {reason}"));
        self.add(name, vec![data.len() as u64], BYTE, flat(BYTE, data.clone()), origin, is_repeat);
    }

    fn add_scales(&mut self, name: &str, quantized: &Quantized, origin: &Origin) {
        let shape = match &quantized.scheme {
            Scheme::Blockwise { shape, .. } if shape.len() <= HIGHEST_RANK => {
                shape.iter().map(|&size| size as u64).collect()
            }
            _ => vec![quantized.scales.len() as u64],
        };
        let scales: Vec<u8> = quantized.scales.iter().flat_map(|bits| bits.to_le_bytes()).collect();
        let points: Vec<u8> = quantized.zero_points.iter().flat_map(|point| point.to_le_bytes()).collect();
        let integer = ScalarKind::Integer { width: 64, signedness: Signedness::Signed };
        for (part, scalar, bytes) in
            [("scales", ScalarKind::Float(FloatKind::F64), scales), ("zero_points", integer, points)]
        {
            self.add(
                &format!("{name}.{part}"),
                shape.clone(),
                scalar,
                flat(scalar, Blob::new(bytes)),
                Origin { ty: None, ..origin.clone() },
                true,
            );
        }
    }

    /// Gives the name that it got, unless it was left out.
    fn add(
        &mut self,
        name: &str,
        mut shape: Vec<u64>,
        scalar: ScalarKind,
        data: Data,
        origin: Origin,
        is_repeat: bool,
    ) -> Option<String> {
        let (Data::Dense(dense) | Data::Sparse { values: dense, .. }) = &data;
        let encoding = Encoding::of(scalar, dense.is_complex, self.holds);
        let is_expanded = is_repeat || dense.layout == DenseLayout::Splat || matches!(data, Data::Sparse { .. });
        shape.extend(&encoding.inner_shape);
        let mut tensor = Tensor { name: name.to_owned(), shape, encoding, origin, data };
        let expanded_bytes = self.expanded_bytes.saturating_add(if is_expanded { tensor.bytes() } else { 0 });
        if expanded_bytes > MOST_EXPANDED_BYTES {
            self.note(
                name,
                &format!(
                    "left out, over the limit on bytes of splats, sparse tensors and repeats: {MOST_EXPANDED_BYTES}"
                ),
            );
            return None;
        }
        self.expanded_bytes = expanded_bytes;
        while let Some(uses) = self.names.get_mut(&tensor.name) {
            *uses += 1;
            tensor.name = format!("{}#{uses}", tensor.name);
        }
        self.names.insert(tensor.name.clone(), 1);
        if let Some(change) = tensor.encoding.change {
            self.note(&tensor.name, &format!("stored {change}, since the format lacks their element type"));
        }
        self.tensors.push(tensor);
        self.tensors.last().map(|tensor| tensor.name.clone())
    }

    fn note(&mut self, name: &str, what: &str) {
        self.notes.entry(what.to_owned()).or_insert_with(|| (0, name.to_owned())).0 += 1;
    }
}

impl<'m> Collector<'m> {
    fn quantization(&self, ty: TypeId) -> Option<&'m Quantized> {
        let context = &self.module.context;
        if let Type::Quantized(quantized) = &context[context[ty].element()?] { Some(quantized) } else { None }
    }
}

fn flat(scalar: ScalarKind, data: Blob) -> Data {
    let (scalar_bytes, layout) = (scalar.bytes(), DenseLayout::Elements);
    Data::Dense(Dense {
        ty: TypeId::UNKNOWN,
        scalar,
        is_complex: false,
        scalar_bytes,
        count: (data.len() / scalar_bytes) as u64,
        layout,
        data,
    })
}
