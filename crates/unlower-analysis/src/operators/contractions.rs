//! Matrix products and convolutions, with the bias that follows them.

use unlower_tensor::{Binary, Convolution, NodeId, Primitive};

use super::layout::Layout;
use super::scene::{Scene, is_leaf};
use super::{Basis, Fact, Form, Kind};

/// `[batch, m, k]` by `[batch, k, n]`
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Product {
    pub batch: usize,
    pub m: usize,
    pub k: usize,
    pub n: usize,
}

impl Product {
    /// `None` unless `id` is a matmul.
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
        let (sizes, basis, channels, product) = match &scene.graph[id].primitive {
            // Lowerings compute fixed indices and masks with matmuls.
            _ if !scene.is_free(id) || scene.graph[id].is_constant && !is_data[id.index()] => continue,
            Primitive::Convolution(details) => {
                let sum = with_bias(scene, id, [scene.graph[id].ty.shape[1]; 2]);
                scene.claim(convolution(scene, id, details).with_flag("bias", sum.is_some()), sum.unwrap_or(id), [id]);
                continue;
            }
            _ if let Some(sizes) = Product::of(scene, id) => {
                (sizes.without_false_batch(scene, id), Basis::Read, [sizes.n, sizes.m], None)
            }
            _ if let Some((sizes, product)) = Product::spelled_out(scene, id) => {
                (sizes, Basis::Structure, [sizes.n; 2], Some(product))
            }
            _ => continue,
        };
        let sum = with_bias(scene, id, channels);
        let form = scene.forms.matmul(sizes, basis, sum.is_some());
        scene.claim_as(form, sum.unwrap_or(id), product.into_iter().chain([id]));
    }
}

/// The sum of `id` and a bias, if one follows. `channels` has the usual size of a bias, and that of a transposed result's.
fn with_bias(scene: &Scene<'_>, id: NodeId, channels: [usize; 2]) -> Option<NodeId> {
    let (sum, Binary::Add, bias) = scene.next_binary(id)? else { return None };
    let is_given = scene.graph[bias].is_constant || is_leaf(&scene.graph[scene.base(bias)].primitive);
    let (size, count) = (scene.resolution(bias), scene.count(id));
    let fits = size > 1 && (size == channels[0] as u64 || size == channels[1] as u64 && size < count);
    (is_given && fits && scene.count(sum) == count).then_some(sum)
}
