//! Affine expressions, maps and sets.

/// An operator of an affine expression. Subtraction is addition of a product with -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum AffineOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

/// An integer expression over loop indices (dimensions) and run-time constants (symbols).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum AffineExpr {
    Dimension(u32),
    Symbol(u32),
    Constant(i64),
    Binary(AffineOp, Box<(AffineExpr, AffineExpr)>),
}

/// A function from dimensions and symbols to a list of indices.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AffineMap {
    /// How many dimensions it takes.
    pub dimensions: u32,
    /// How many symbols it takes.
    pub symbols: u32,
    /// One expression for each index.
    pub results: Vec<AffineExpr>,
}

/// The points where each of a map's results is zero, or not negative.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    /// The constrained expressions.
    pub map: AffineMap,
    /// For each of them, whether it is `== 0` rather than `>= 0`.
    pub equalities: Vec<bool>,
}

impl AffineExpr {
    /// `left op right`, as it is.
    pub fn binary(op: AffineOp, left: Self, right: Self) -> Self {
        Self::Binary(op, Box::new((left, right)))
    }

    /// How many operators and leaves it has.
    pub fn size(&self) -> usize {
        match self {
            Self::Binary(_, sides) => 1 + sides.0.size() + sides.1.size(),
            _ => 1,
        }
    }
}

impl AffineMap {
    /// The map that picks `picked` out of `dimensions` dimensions.
    pub fn selecting(dimensions: u32, picked: impl IntoIterator<Item = u32>) -> Self {
        Self { dimensions, symbols: 0, results: picked.into_iter().map(AffineExpr::Dimension).collect() }
    }

    /// Whether it returns its dimensions, in order.
    pub fn is_identity(&self) -> bool {
        self.results.len() == self.dimensions as usize
            && (0..).zip(&self.results).all(|(index, result)| *result == AffineExpr::Dimension(index))
    }
}
