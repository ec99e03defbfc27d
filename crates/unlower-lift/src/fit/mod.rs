//! From the expressions of single elements to one formula for all of them.
//!
//! The expressions are walked side by side. Where they agree they give an operation, a sum of like terms gives a
//! reduction with a new variable, and the addresses of their loads give strides and the variables' digits.

mod digits;
mod reductions;
mod settle;
mod taps;
mod windows;

use std::collections::BTreeSet;
use std::rc::Rc;

use hashbrown::HashMap;
use unlower_simulate::Op;

use self::digits::gcd;
pub(crate) use self::digits::{Affine, Mode, fit};
use self::windows::Sliding;
use crate::Refusal;
use crate::element::Element;
use crate::formula::{ExprId, Formula};
use crate::limits::{COMPARED_EXPRESSIONS, FORMULA_NODES};
use crate::scalar::{Id, Node, Scalars};

const MASKED: f64 = -1e3;
/// Beyond any binding, and small enough to compute with.
const LARGEST_OFFSET: f64 = (1u64 << 40) as f64;

/// An index into [`Fitter::cuts`]. Variable 0 is the output's place.
type Variable = usize;

/// Some values of some variables.
struct Places {
    /// The outermost first.
    variables: Vec<Variable>,
    /// Rising. Each is a number with the variables as its digits.
    places: Vec<u64>,
    /// The windows around, each with the variable for its taps.
    windows: Vec<(Sliding, Variable)>,
}

/// An expression whose variables are not yet cut into axes.
enum Draft {
    Constant(f64),
    Table(Rc<Places>, Vec<f64>),
    /// The affine function is that of the address times the strides of transposed windows.
    Load {
        source: usize,
        stored: Element,
        places: Rc<Places>,
        affine: Affine,
        index: Option<(i64, ExprId)>,
    },
    Apply(Op, Vec<ExprId>),
    Reduce {
        op: Op,
        over: Variable,
        windows: Vec<(Sliding, Variable)>,
        body: ExprId,
    },
    Softmax {
        over: Variable,
        body: ExprId,
    },
}

/// What may be assumed of the samples, and done with them.
#[derive(Clone, Copy)]
pub(crate) struct Licence {
    /// They are all the elements.
    pub is_whole: bool,
    /// Addresses that follow no rule may be listed.
    pub lists_addresses: bool,
}

struct Fitter<'a> {
    scalars: &'a Scalars,
    licence: Licence,
    compared: u64,
    /// For each variable, the weights at which its digits start, and its size.
    cuts: Vec<BTreeSet<u64>>,
    drafts: Vec<(Draft, Element)>,
    known: HashMap<(usize, Vec<Id>), (Rc<Places>, ExprId)>,
}

/// `elements` are places among `count`, rising, each with its expression.
pub(crate) fn formula(
    scalars: &Scalars,
    elements: &[(u64, Id)],
    count: u64,
    licence: Licence,
) -> Result<Formula, Refusal> {
    let mut fitter =
        Fitter { scalars, licence, compared: 0, cuts: Vec::new(), drafts: Vec::new(), known: HashMap::new() };
    let (places, column) = elements.iter().copied().unzip();
    let places = Rc::new(Places { variables: vec![fitter.variable(count)], places, windows: Vec::new() });
    let root = fitter.output(&places, column)?;
    fitter.settle(root)
}

impl Fitter<'_> {
    fn variable(&mut self, size: u64) -> Variable {
        self.cuts.push(BTreeSet::from([1, size]));
        self.cuts.len() - 1
    }

    fn size(&self, variable: Variable) -> u64 {
        self.cuts[variable].last().copied().unwrap_or(1)
    }

    /// Each of the variables with its weight in a place, the innermost first.
    fn weights(&self, variables: &[Variable]) -> Vec<(Variable, u64)> {
        let next =
            |weight: &mut u64, &variable| Some((variable, std::mem::replace(weight, *weight * self.size(variable))));
        variables.iter().rev().scan(1, next).collect()
    }

    fn add(&mut self, draft: Draft, element: Element) -> Result<ExprId, Refusal> {
        Refusal::over(self.drafts.len() as u64, FORMULA_NODES as u64, "operations that differ from each other")?;
        self.drafts.push((draft, element));
        Ok(self.drafts.len() - 1)
    }

    fn apply(&mut self, op: Op, operands: &[ExprId]) -> Result<ExprId, Refusal> {
        self.add(Draft::Apply(op, operands.to_vec()), self.drafts[operands[0]].1)
    }

    /// Elements that are some very low number are masked, and the formula of the others is taken to go on under them.
    fn output(&mut self, places: &Rc<Places>, column: Vec<Id>) -> Result<ExprId, Refusal> {
        let low = |id: Id| {
            if let Node::Constant(number) = self.scalars[id].node {
                Some(number.get()).filter(|&number| number < MASKED)
            } else {
                None
            }
        };
        let (kept, ids): (Vec<u64>, Vec<Id>) =
            places.places.iter().zip(&column).filter(|(_, id)| low(**id).is_none()).unzip();
        let (Some(filler), false) = (column.iter().find_map(|&id| low(id)), ids.is_empty()) else {
            return self.column(places, column);
        };
        let mask = column.iter().map(|&id| f64::from(low(id).is_none())).collect();
        let value = self.column(&Rc::new(Places { variables: vec![0], places: kept, windows: Vec::new() }), ids)?;
        let element = self.drafts[value].1;
        let operands =
            vec![self.constants(places, mask, Element::Bool)?, value, self.add(Draft::Constant(filler), element)?];
        self.add(Draft::Apply(Op::Select, operands), element)
    }

    /// `column` has an expression for each of the places.
    fn column(&mut self, places: &Rc<Places>, column: Vec<Id>) -> Result<ExprId, Refusal> {
        self.compared += column.len() as u64;
        Refusal::over(self.compared, COMPARED_EXPRESSIONS, "expressions to compare")?;
        let key = (Rc::as_ptr(places).addr(), column);
        if let Some(known) = self.known.get(&key) {
            return Ok(known.1);
        }
        let expr = self.new_column(places, &key.1)?;
        self.known.insert(key, (Rc::clone(places), expr));
        Ok(expr)
    }

    fn new_column(&mut self, places: &Rc<Places>, column: &[Id]) -> Result<ExprId, Refusal> {
        let scalars = self.scalars;
        let first = &scalars[*column.first().ok_or_else(Refusal::irregular)?];
        let element = first.element;
        if column.iter().any(|&id| scalars[id].element != element) {
            return Err(Refusal::irregular());
        }
        let fold = |&id: &Id| {
            if let Node::Fold { op, ref terms, .. } = scalars[id].node { Some((terms.len(), op)) } else { None }
        };
        if let Some((_, op)) = column.iter().filter_map(fold).max() {
            return self.fold(places, column, op, element);
        }
        match first.node {
            Node::Constant(_) => {
                let values = self
                    .each(column, |node| if let Node::Constant(number) = node { Some(number.get()) } else { None })?;
                self.constants(places, values, element)
            }
            Node::Load { source, stored, .. } => {
                let addresses = self.each(column, |node| match *node {
                    Node::Load { source: own, stored: kind, index } if (own, kind) == (source, stored) => {
                        Some(index.into())
                    }
                    _ => None,
                })?;
                self.load(places, source as usize, stored, addresses, None)
            }
            Node::Lookup { source, .. } => {
                let offsets = self.each(column, |node| match *node {
                    Node::Lookup { source: own, offset } if own == source => Some(offset),
                    _ => None,
                })?;
                self.lookup(places, source as usize, element, &offsets)
            }
            Node::Apply(op, _) => {
                let all = self.each(column, |node| {
                    if let &Node::Apply(own, operands) = node { (own == op).then_some(operands) } else { None }
                })?;
                let operands =
                    (0..op.arity()).map(|place| self.column(places, all.iter().map(|own| own[place]).collect()));
                let operands = operands.collect::<Result<_, _>>()?;
                self.add(Draft::Apply(op, operands), element)
            }
            Node::Mix(_) | Node::Fold { .. } => self.mix(places, column, element),
        }
    }

    fn each<T>(&self, column: &[Id], part: impl Fn(&Node) -> Option<T>) -> Result<Vec<T>, Refusal> {
        column.iter().map(|&id| part(&self.scalars[id].node)).collect::<Option<_>>().ok_or_else(Refusal::irregular)
    }

    fn constants(&mut self, places: &Rc<Places>, values: Vec<f64>, element: Element) -> Result<ExprId, Refusal> {
        match values.iter().all(|value| value.to_bits() == values[0].to_bits()) {
            true => self.add(Draft::Constant(values[0]), element),
            false => self.add(Draft::Table(Rc::clone(places), values), element),
        }
    }

    /// The digits that it finds are not yet recorded.
    fn strides(&self, places: &Places, addresses: impl Iterator<Item = i64>) -> Option<Affine> {
        let weights = self.weights(&places.variables);
        let cuts =
            weights.iter().flat_map(|&(variable, weight)| self.cuts[variable].iter().map(move |cut| cut * weight));
        let scale = places.scale();
        let samples: Vec<_> = places.places.iter().copied().zip(addresses.map(|address| address * scale)).collect();
        fit(&samples, &cuts.collect::<Vec<_>>())
    }

    fn load(
        &mut self,
        places: &Rc<Places>,
        source: usize,
        stored: Element,
        addresses: Vec<i64>,
        mut index: Option<(i64, ExprId)>,
    ) -> Result<ExprId, Refusal> {
        let affine = match self.strides(places, addresses.iter().copied()) {
            Some(affine) => affine,
            None if self.licence.lists_addresses && index.is_none() => {
                let offset = addresses.iter().copied().min().unwrap_or(0);
                let listed = addresses.iter().map(|address| (address - offset) as f64).collect();
                index = Some((1, self.constants(places, listed, Element::I32)?));
                Affine { offset, modes: Vec::new() }
            }
            None => return Err(Refusal::irregular()),
        };
        for (variable, weight) in self.weights(&places.variables) {
            let own = weight..weight * self.size(variable);
            self.cuts[variable]
                .extend(affine.modes.iter().filter(|mode| own.contains(&mode.weight)).map(|mode| mode.weight / weight));
        }
        self.add(Draft::Load { source, stored, places: Rc::clone(places), affine, index }, stored.loaded())
    }

    fn lookup(
        &mut self,
        places: &Rc<Places>,
        source: usize,
        stored: Element,
        offsets: &[Id],
    ) -> Result<ExprId, Refusal> {
        let parts: Option<Vec<_>> = offsets.iter().map(|&offset| self.linear(offset)).collect();
        let parts = parts.ok_or_else(Refusal::irregular)?;
        let (width, pattern) = (stored.bits() as i64 / 8, &parts[0].1);
        let is_alike = |terms: &[(i64, Id)]| terms.iter().map(|term| term.0).eq(pattern.iter().map(|term| term.0));
        let stride = pattern.iter().fold(0, |stride, term| gcd(stride, term.0.unsigned_abs())) as i64;
        if stride == 0 || stride % width != 0 || !parts.iter().all(|part| is_alike(&part.1)) {
            return Err(Refusal::irregular());
        }
        let mut index = None;
        for (place, &(factor, _)) in pattern.iter().enumerate() {
            let term = self.column(places, parts.iter().map(|part| part.1[place].1).collect())?;
            index = Some(self.accumulate(index, places, vec![(factor / stride) as f64], term)?);
        }
        let addresses = parts.iter().map(|part| part.0 / width).collect();
        self.load(places, source, stored, addresses, index.map(|index| (stride / width, index)))
    }

    /// An offset as a constant and multiples of terms that are no sums. `None` if those are too many or too large.
    fn linear(&self, offset: Id) -> Option<(i64, Vec<(i64, Id)>)> {
        let bounded = |number: f64| (number.abs() <= LARGEST_OFFSET).then_some(number as i64);
        let (mut total, mut pending, mut found) = (0.0, vec![(1.0, offset)], Vec::new());
        for _ in 0..FORMULA_NODES {
            let Some((factor, id)) = pending.pop() else { return Some((bounded(total)?, found)) };
            match &self.scalars[id].node {
                Node::Fold { op: Op::Add, constant, terms } => {
                    total += constant.map_or(0.0, |number| factor * number.get());
                    pending.extend(terms.iter().rev().map(|&(own, term)| (factor * own.get(), term)));
                }
                _ => found.push((bounded(factor)?, id)),
            }
        }
        None
    }

    /// `sum + factors × term`. One factor stands for all.
    fn accumulate(
        &mut self,
        sum: Option<ExprId>,
        places: &Rc<Places>,
        factors: Vec<f64>,
        term: ExprId,
    ) -> Result<ExprId, Refusal> {
        let is_all = |wanted: f64| factors.iter().all(|&factor| factor == wanted);
        let term = match sum {
            Some(sum) if is_all(-1.0) => return self.apply(Op::Sub, &[sum, term]),
            None if is_all(-1.0) => self.apply(Op::Neg, &[term])?,
            _ if is_all(1.0) => term,
            _ => {
                let factor = self.constants(places, factors, self.drafts[term].1)?;
                self.apply(Op::Mul, &[term, factor])?
            }
        };
        sum.map_or(Ok(term), |sum| self.apply(Op::Add, &[sum, term]))
    }
}

impl Places {
    /// What makes an address under transposed windows an affine function with whole strides.
    fn scale(&self) -> i64 {
        self.windows.iter().filter(|window| window.0.slide.is_transposed).map(|window| window.0.slide.stride).product()
    }
}
