//! Matmuls, convolutions and pools.

use unlower_simulate::Op;

use super::emit::{Emitter, Tensor};
use super::graph::{Attribute, Value};
use crate::Refusal;

use crate::contraction::Contraction;
use crate::formula::{Axis, ExprId, Window};

type Attributes = Vec<(&'static str, Attribute)>;

/// The axes of a product that are not summed over, each list in the output's order.
struct Roles {
    shared: Vec<Axis>,
    of_data: Vec<Axis>,
    of_weights: Vec<Axis>,
    /// In the order of the data's memory.
    summed: Vec<Axis>,
}

impl Roles {
    fn of(data: &Tensor, weights: &Tensor, summed: &[Axis], windows: &[Window]) -> Self {
        let is_kept = |axis: Axis| {
            !summed.contains(&axis) && windows.iter().all(|window| window.input != axis && window.tap != axis)
        };
        let pick = |own: &Tensor, other: &Tensor, is_shared: bool| {
            let mut axes: Vec<Axis> = own
                .axes
                .iter()
                .copied()
                .filter(|&axis| is_kept(axis) && other.axes.contains(&axis) == is_shared)
                .collect();
            axes.sort_unstable();
            axes
        };
        Self {
            shared: pick(data, weights, true),
            of_data: pick(data, weights, false),
            of_weights: pick(weights, data, false),
            summed: data.axes.iter().copied().filter(|axis| summed.contains(axis)).collect(),
        }
    }
}

impl Emitter<'_> {
    fn product(&mut self, factors: &[ExprId]) -> Result<Tensor, Refusal> {
        let tensors = factors.iter().map(|&factor| self.expr(factor)).collect::<Result<Vec<_>, _>>()?;
        let (values, axes) = self.align_all(&tensors)?;
        let value = values.into_iter().reduce(|product, factor| self.graph.binary("Mul", &product, &factor));
        Ok(Tensor { value: value.ok_or_else(Refusal::irregular)?, axes })
    }

    /// With one axis for each group of axes.
    fn grouped(&mut self, tensor: &Tensor, groups: &[&[Axis]]) -> Result<Value, Refusal> {
        let shape: Vec<usize> = groups.iter().map(|group| self.count(group)).collect();
        Ok(self.arranged(tensor, &groups.concat())?.reshaped(shape))
    }

    pub fn matmul(&mut self, contraction: &Contraction) -> Result<Tensor, Refusal> {
        let (data, weights) = (self.product(&contraction.data)?, self.product(&contraction.weights)?);
        let Roles { shared, of_data, of_weights, summed } = Roles::of(&data, &weights, &contraction.axes, &[]);
        // In an attention, heads that share their keys are just inside those that do not.
        let is_attention = self.formula.has_softmax();
        let is_group =
            |axis: &Axis| is_attention && of_data.len() > 1 && shared.last().is_some_and(|heads| heads + 1 == *axis);
        let (group, rows): (Vec<Axis>, Vec<Axis>) = of_data.iter().copied().partition(is_group);
        // Axes that lie within a row are heads, and a batch of one before them says so.
        let has_only_heads = is_attention && shared.first().zip(rows.first()).is_some_and(|(heads, row)| heads > row);
        let batch: Vec<&[Axis]> = has_only_heads.then_some(&[][..]).into_iter().chain(shared.chunks(1)).collect();
        let mut left = [batch.clone(), group.chunks(1).collect(), vec![&rows, &summed]].concat();
        let right = [batch, vec![&[]; group.len()], vec![&summed, &of_weights]].concat();
        let operands = [self.grouped(&data, &left)?, self.grouped(&weights, &right)?];
        left.splice(left.len() - 1.., [&of_weights[..]]);
        let shape = left.iter().map(|axes| self.count(axes)).collect();
        let result = self.graph.operator("MatMul", &[&operands[0], &operands[1]], &[], shape);
        Ok(self.tensor(&result, left.concat()))
    }

    pub fn convolution(&mut self, contraction: &Contraction, windows: &[Window]) -> Result<Tensor, Refusal> {
        let (data, weights) = (self.product(&contraction.data)?, self.product(&contraction.weights)?);
        let Roles { shared, of_data, of_weights, summed } = Roles::of(&data, &weights, &contraction.axes, windows);
        let is_transposed = windows.iter().any(|window| window.slide.is_transposed);
        let (inputs, outputs) = ([&shared[..], &summed].concat(), [&shared[..], &of_weights].concat());
        let taps: Vec<Axis> = windows.iter().map(|window| window.tap).collect();
        let channels: [&[Axis]; 2] = if is_transposed { [&inputs, &of_weights] } else { [&outputs, &summed] };
        let mut kernel = self.grouped(&weights, &channels.into_iter().chain(taps.chunks(1)).collect::<Vec<_>>())?;
        let (image, mut attributes) = self.image(&data, [&of_data, &inputs], windows)?;
        // With a stride of 1, a window can be read either way round.
        for (place, _) in windows.iter().enumerate().filter(|(_, window)| window.slide.is_transposed != is_transposed) {
            kernel = self.graph.reverse(&kernel, 2 + place);
        }
        attributes.push(("group", Attribute::Integer(self.count(&shared) as i64)));
        let positions: Vec<Axis> = windows.iter().map(|window| window.position).collect();
        let shape = [vec![self.count(&of_data), self.count(&outputs)], self.sizes(&positions)].concat();
        let result = self.graph.operator(
            if is_transposed { "ConvTranspose" } else { "Conv" },
            &[&image, &kernel],
            &attributes,
            shape,
        );
        Ok(self.tensor(&result, [of_data, outputs, positions].concat()))
    }

    pub fn pool(&mut self, op: Op, body: &Tensor, windows: &[Window]) -> Result<Tensor, Refusal> {
        if windows.iter().any(|window| window.slide.is_transposed) || !body.value.element.is_float() {
            return Err(Refusal::irregular());
        }
        let planes: Vec<Axis> =
            body.axes.iter().copied().filter(|&axis| windows.iter().all(|window| window.input != axis)).collect();
        let (mut image, mut attributes) = self.image(body, [&[], &planes], windows)?;
        let positions: Vec<Axis> = windows.iter().map(|window| window.position).collect();
        let shape = [vec![1, self.count(&planes)], self.sizes(&positions)].concat();
        let result = if op == Op::Add {
            attributes.retain(|attribute| attribute.0 != "dilations");
            attributes.push(("count_include_pad", Attribute::Integer(1)));
            let mean = self.graph.operator("AveragePool", &[&image], &attributes, shape);
            self.graph.scaled(&mean, self.formula.count(windows.iter().map(|window| window.tap)) as f64)
        } else {
            if op == Op::Min {
                image = self.graph.scaled(&image, -1.0);
            }
            let greatest = self.graph.operator("MaxPool", &[&image], &attributes, shape);
            if op == Op::Min { self.graph.scaled(&greatest, -1.0) } else { greatest }
        };
        Ok(self.tensor(&result, [planes, positions].concat()))
    }

    /// The data as batch, channels and space, without the rows that no window reads, and the windows' attributes.
    fn image(
        &mut self,
        data: &Tensor,
        leading: [&[Axis]; 2],
        windows: &[Window],
    ) -> Result<(Value, Attributes), Refusal> {
        let inputs: Vec<Axis> = windows.iter().map(|window| window.input).collect();
        let mut image = self.grouped(data, &leading.into_iter().chain(inputs.chunks(1)).collect::<Vec<_>>())?;
        let is_transposed = windows.iter().any(|window| window.slide.is_transposed);
        let (mut before, mut after, mut extra) = (Vec::new(), Vec::new(), Vec::new());
        for (place, &Window { input, position, tap, slide }) in windows.iter().enumerate() {
            let [size, positions, taps] = [input, position, tap].map(|axis| self.formula.sizes[axis] as i64);
            let reach = (taps - 1) * slide.dilation + 1;
            if is_transposed {
                let pad = if slide.is_transposed { slide.pad } else { reach - 1 - slide.pad };
                let surplus = (size - 1) * slide.stride + reach - pad - positions;
                if pad < 0 || -surplus >= slide.stride || !slide.is_transposed && slide.stride != 1 {
                    return Err(Refusal::irregular());
                }
                before.push(pad);
                after.push(surplus.max(0));
                extra.push((-surplus).max(0));
                continue;
            }
            let (start, end) = ((-slide.pad).max(0), (positions - 1) * slide.stride + reach - slide.pad);
            // Less than a stride at the end makes no further window.
            let kept = if size - end < slide.stride { size } else { end };
            if start >= kept {
                return Err(Refusal::irregular());
            }
            image = self.graph.slice(&image, 2 + place, start as usize, (kept - start) as usize);
            before.push(slide.pad.max(0));
            after.push((end - size).max(0));
        }
        let each = |part: fn(&Window) -> i64| Attribute::Integers(windows.iter().map(part).collect());
        let mut attributes = vec![
            ("kernel_shape", Attribute::sizes(windows.iter().map(|window| self.formula.sizes[window.tap]))),
            ("strides", each(|window| window.slide.stride)),
            ("dilations", each(|window| window.slide.dilation)),
            ("pads", Attribute::Integers([before, after].concat())),
        ];
        attributes.extend(is_transposed.then_some(("output_padding", Attribute::Integers(extra))));
        Ok((image, attributes))
    }
}
