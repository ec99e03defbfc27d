//! What a kernel computes, as an expression over the axes of a loop nest.

use std::ops::Range;
use std::sync::Arc;

use unlower_simulate::Op;

use crate::element::Element;

/// The most that a vector of WGSL has.
pub(crate) const COMPONENTS: u64 = 4;

/// An index into [`Formula::sizes`].
pub(crate) type Axis = usize;
pub(crate) type ExprId = usize;

#[derive(Clone, Debug)]
pub(crate) struct Formula {
    /// The output's axes come first, the most significant leading.
    pub sizes: Vec<usize>,
    pub outer: usize,
    /// Operands come before their users, and the result is last.
    pub exprs: Vec<(Expr, Element)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Constant(f64),
    /// Constants in row-major order.
    Table {
        axes: Vec<Axis>,
        values: Arc<[f64]>,
    },
    Load(Load),
    Apply(Op, Vec<ExprId>),
    /// `op` is `Add`, `Max` or `Min`, or `Gt` or `Lt` for the index of the extreme. The windows' taps are reduced too,
    /// and a term that is off the edge is left out.
    Reduce {
        op: Op,
        axes: Vec<Axis>,
        windows: Vec<Window>,
        body: ExprId,
    },
    Softmax {
        axes: Vec<Axis>,
        body: ExprId,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Load {
    pub source: usize,
    pub stored: Element,
    /// In elements, as are the strides, of which none is 0.
    pub offset: i64,
    pub strides: Vec<(Axis, i64)>,
    /// A further stride, and what it is multiplied by.
    pub index: Option<(i64, ExprId)>,
}

/// `input = stride × position + dilation × tap − pad`. If it is transposed, `input` and `position` change places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    pub input: Axis,
    pub position: Axis,
    pub tap: Axis,
    pub slide: Slide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slide {
    pub stride: i64,
    pub dilation: i64,
    pub pad: i64,
    pub is_transposed: bool,
}

impl Formula {
    pub fn root(&self) -> ExprId {
        self.exprs.len() - 1
    }

    pub fn element(&self) -> Element {
        self.exprs[self.root()].1
    }

    pub fn count(&self, axes: impl IntoIterator<Item = Axis>) -> u64 {
        axes.into_iter().fold(1, |count, axis| count.saturating_mul(self.sizes[axis] as u64))
    }

    pub fn loads(&self) -> impl Iterator<Item = &Load> {
        (0..self.exprs.len()).filter_map(|id| self.load(id))
    }

    pub fn reductions(&self) -> usize {
        self.exprs.iter().filter(|expr| matches!(expr.0, Expr::Reduce { .. })).count()
    }

    /// Whether it only moves elements, and so works on any type of their width.
    pub fn is_movement(&self) -> bool {
        matches!(&self.exprs[self.root()].0, Expr::Load(load) if load.stored == self.element())
    }

    /// Whether the load's address comes from other data, and not from a table.
    pub fn is_lookup(&self, load: &Load) -> bool {
        load.index.is_some_and(|(_, index)| !matches!(self.exprs[index].0, Expr::Table { .. }))
    }

    /// The elements that `load` reaches. For a lookup, it is those of the first row.
    pub fn reach(&self, load: &Load) -> Range<i64> {
        let mut reach = load.offset..load.offset + 1;
        for &(axis, stride) in &load.strides {
            *if stride < 0 { &mut reach.start } else { &mut reach.end } += stride * (self.sizes[axis] as i64 - 1);
        }
        if let Some((stride, Expr::Table { values, .. })) = load.index.map(|(stride, id)| (stride, &self.exprs[id].0)) {
            reach.end += stride * values.iter().copied().fold(0.0, f64::max) as i64;
        }
        reach
    }

    /// The axes along which each expression varies, sorted.
    pub fn dependence(&self) -> Vec<Vec<Axis>> {
        let mut all: Vec<Vec<Axis>> = Vec::new();
        for (expr, _) in &self.exprs {
            let mut own: Vec<Axis> = match expr {
                Expr::Constant(_) => Vec::new(),
                Expr::Table { axes, .. } => axes.clone(),
                Expr::Load(load) => {
                    let indexed = load.index.iter().flat_map(|index| all[index.1].iter().copied());
                    load.strides.iter().map(|stride| stride.0).chain(indexed).collect()
                }
                Expr::Apply(_, operands) => operands.iter().flat_map(|&operand| all[operand].iter().copied()).collect(),
                Expr::Reduce { axes, windows, body, .. } => {
                    let is_gone =
                        |axis| axes.contains(&axis) || windows.iter().any(|w| w.input == axis || w.tap == axis);
                    let kept = all[*body].iter().copied().filter(|&axis| !is_gone(axis));
                    kept.chain(windows.iter().map(|window| window.position)).collect()
                }
                Expr::Softmax { body, .. } => all[*body].clone(),
            };
            own.sort_unstable();
            own.dedup();
            all.push(own);
        }
        all
    }

    /// The load that an expression is, if it is one.
    pub fn load(&self, id: ExprId) -> Option<&Load> {
        if let Expr::Load(load) = &self.exprs[id].0 { Some(load) } else { None }
    }

    pub fn has_softmax(&self) -> bool {
        self.exprs.iter().any(|expr| matches!(expr.0, Expr::Softmax { .. }))
    }

    pub fn factors(&self, id: ExprId) -> Vec<ExprId> {
        const MOST: usize = 16;
        let (mut pending, mut factors) = (vec![id], Vec::new());
        while let Some(id) = pending.pop() {
            match &self.exprs[id].0 {
                Expr::Apply(Op::Mul, operands) if pending.len() + factors.len() < MOST => {
                    pending.extend(operands.iter().rev())
                }
                _ => factors.push(id),
            }
        }
        factors
    }

    /// About how many operations it takes.
    pub fn work(&self) -> u64 {
        let dependence = self.dependence();
        let of = |(id, (expr, _)): (usize, &(Expr, Element))| match expr {
            Expr::Reduce { axes, windows, .. } => {
                self.count(dependence[id].iter().chain(axes).copied().chain(windows.iter().map(|window| window.tap)))
            }
            _ => 0,
        };
        let each_output = self.count(0..self.outer).saturating_mul(self.exprs.len() as u64);
        self.exprs.iter().enumerate().map(of).fold(each_output, u64::saturating_add)
    }

    /// Keeps only `range` of the output's `axis`.
    pub fn narrow(&mut self, axis: Axis, range: Range<usize>) {
        let (start, sizes) = (range.start as i64, &self.sizes);
        for (expr, _) in &mut self.exprs {
            match expr {
                Expr::Load(load) => {
                    load.offset += load
                        .strides
                        .iter()
                        .filter(|stride| stride.0 == axis)
                        .map(|stride| stride.1 * start)
                        .sum::<i64>();
                }
                Expr::Table { axes, values } if let Some(place) = axes.iter().position(|&own| own == axis) => {
                    let inner: usize = axes[place + 1..].iter().map(|&axis| sizes[axis]).product();
                    let kept =
                        values.chunks(inner * sizes[axis]).flat_map(|row| &row[range.start * inner..range.end * inner]);
                    *values = kept.copied().collect();
                }
                Expr::Reduce { windows, .. } => {
                    for Window { slide, .. } in windows.iter_mut().filter(|window| window.position == axis) {
                        slide.pad += if slide.is_transposed { start } else { -start * slide.stride };
                    }
                }
                _ => {}
            }
        }
        self.sizes[axis] = range.len();
    }
}
