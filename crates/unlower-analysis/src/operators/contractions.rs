//! Matrix products and convolutions, with the bias that follows them.

use unlower_tensor::{Binary, Convolution, NodeId, Primitive};

use super::layout::Layout;
use super::scene::{Scene, is_leaf};
use super::{Basis, Fact, Form, Kind};

/// `[batch, m, k]` by `[batch, k, n]`
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub batch: usize,
    pub m: usize,
    pub k: usize,
    pub n: usize,
}

impl Product {
    /// `None` unless `id` is a matmul with elements.
    pub fn of(scene: &Scene<'_>, id: NodeId) -> Option<Self> {
        let node = &scene.graph[id];
        let Primitive::Matmul { batch, contracted } = node.primitive else { return None };
        let [left, right] = [0, 1].map(|side| scene.graph[node.operands[side]].ty.shape.as_slice());
        let (batch, rest) = right.split_at(batch.into());
        let (k, n) = rest.split_at(contracted.into());
        let size = |sizes: &[usize]| sizes.iter().product();
        Some(Self { batch: size(batch), m: size(&left[batch.len()..left.len() - k.len()]), k: size(k), n: size(n) })
    }

    pub fn form(self, basis: Basis) -> Form {
        let Self { batch, m, k, n } = self;
        let dims = [("batch", batch), ("m", m), ("k", k), ("n", n)].into_iter().skip(usize::from(batch == 1));
        Form::new(Kind::Matmul, basis).sized(dims.map(|(name, size)| (name, size as u64)))
    }

    /// Lowerings give a batched product one matrix for the whole batch. Those are just more rows.
    fn without_false_batch(self, scene: &Scene<'_>, id: NodeId) -> Self {
        let shared = |operand: usize, size: usize| {
            scene.resolve(scene.graph[id].operands[operand], Layout::run(self.batch, size)).1.repeats()
                == self.batch as u64
        };
        match self.batch > 1 {
            true if shared(1, self.k * self.n) => Self { batch: 1, m: self.m * self.batch, ..self },
            true if shared(0, self.m * self.k) => Self { batch: 1, n: self.n * self.batch, ..self },
            _ => self,
        }
    }

    /// For a sum of products of two broadcast tensors, which is how small matmuls are often written.
    fn spelled_out(scene: &Scene<'_>, id: NodeId) -> Option<(Self, NodeId)> {
        let graph = scene.graph;
        let Primitive::Reduce(Binary::Add, axes) = graph[id].primitive else { return None };
        let product = graph[id].operands[0];
        (graph[product].primitive == Primitive::Binary(Binary::Mul)
            && scene.is_free(product)
            && scene.only_user(product).is_some())
        .then_some(())?;
        let shape = &graph[product].ty.shape;
        let varies = |operand: usize, axis: usize| {
            scene.resolve(graph[product].operands[operand], Layout::of_axes(shape, |other| other == axis)).1.repeats()
                == 1
        };
        let mut sizes = Self { batch: 1, m: 1, k: 1, n: 1 };
        graph[product].operands.iter().all(|&operand| scene.uniform(operand).is_none()).then_some(())?;
        for (axis, size) in shape.iter().enumerate() {
            *match (axes.contains(axis), varies(0, axis), varies(1, axis)) {
                (true, true, true) => &mut sizes.k,
                (false, true, true) => &mut sizes.batch,
                (false, true, false) => &mut sizes.m,
                (false, false, true) => &mut sizes.n,
                _ => return None,
            } *= size;
        }
        (sizes.m * sizes.n > 1).then_some((sizes, product))
    }
}

fn convolution(scene: &Scene<'_>, id: NodeId, convolution: &Convolution) -> Form {
    let (node, windows) = (&scene.graph[id], &convolution.windows);
    let (input, output) = (&scene.graph[node.operands[0]].ty.shape, &node.ty.shape);
    let is_transposed = windows.iter().any(|window| window.padding.interior > 0);
    let sizes =
        [("batch", input[0]), ("in_channels", input[1]), ("out_channels", output[1]), ("groups", convolution.groups)];
    let mut form = Form::new(if is_transposed { Kind::ConvTranspose } else { Kind::Conv }, Basis::Read)
        .sized(sizes.map(|(name, size)| (name, size as u64)));
    form.dims.extend([
        ("kernel", Fact::sizes(windows.iter().map(|window| window.size))),
        (
            "stride",
            Fact::sizes(
                windows.iter().map(|window| if is_transposed { window.padding.interior + 1 } else { window.stride }),
            ),
        ),
        ("dilation", Fact::sizes(windows.iter().map(|window| window.dilation))),
        ("output", Fact::sizes(output[2..].iter().copied())),
    ]);
    form
}

pub(super) fn claim_all(scene: &mut Scene<'_>, is_data: &[bool]) {
    for id in scene.anchors() {
        let (form, channels, product) = match &scene.graph[id].primitive {
            // Lowerings compute fixed indices and masks with matmuls.
            _ if !scene.is_free(id) || scene.graph[id].is_constant && !is_data[id.index()] => continue,
            Primitive::Convolution(details) => {
                (convolution(scene, id, details), [scene.graph[id].ty.shape[1]; 2], None)
            }
            _ if let Some(sizes) = Product::of(scene, id) => {
                (sizes.without_false_batch(scene, id).form(Basis::Read), [sizes.n, sizes.m], None)
            }
            _ if let Some((sizes, product)) = Product::spelled_out(scene, id) => {
                (sizes.form(Basis::Structure), [sizes.n; 2], Some(product))
            }
            _ => continue,
        };
        let is_bias = |other: NodeId| {
            let (size, is_given) = (
                scene.resolution(other),
                scene.graph[other].is_constant || is_leaf(&scene.graph[scene.base(other)].primitive),
            );
            is_given && size > 1 && (size == channels[0] as u64 || size == channels[1] as u64 && size < scene.count(id))
        };
        let bias = scene
            .next_binary(id)
            .filter(|&(sum, op, other)| op == Binary::Add && scene.count(sum) == scene.count(id) && is_bias(other));
        let form = form.with_flag("bias", bias.is_some());
        scene.claim(form, bias.map_or(id, |(sum, ..)| sum), product.into_iter().chain([id]));
    }
}
