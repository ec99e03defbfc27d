//! Expressions that tempt a simplifier.
//!
//! A rewrite rule matches a nest of operators in which terms recur and constants are related, and it is wrong when it
//! forgets a condition: a sign, a range, that one constant divides another. So expressions are grown from idioms with
//! recurring terms, from a few related constants of either sign, and with near misses.

use std::collections::BTreeMap;
use std::str::Chars;

use unlower_fuzz_core::Draw;

use super::{Builder, TRIES, load};
use crate::expr::{Expr, Op, Ty};

/// In prefix notation. `x`, `y` and `z` are terms, `a`, `b` and `c` constants, `v` a variable divisor, `s` a
/// shift, `p` and `q` conditions. `/` and `%` round the same way throughout, `^` is a minimum or a maximum, `&` is
/// bitwise, `,` is logical, `<` any comparison, `?` a choice, `~` a round trip through another type, `|` a magnitude.
/// `L` and `R` shift, and `F` rounds. `+` is at times a difference.
#[rustfmt::skip]
const INTEGERS: &[&str] = &[
    "+xy", "+xa", "+ax", "*xa", "*xy", "+*xay", "+*xa*yb", "/xa", "%xa", "/xa", "%xa", "^xy", "^xa", "?pxy", "?pxa",
    "|x", "~x", "~+xa", "/ax", "%av", "/xv", "%xv", "&xy", "&xa", "&&xab", "Lxs", "Rxs", "RLxss", "LRxss", "&Rxsa",
    "+Lxs&ya",
    // Splitting and fusing indices.
    "/+*xayb", "%+*xayb", "/+*xayb", "%+*xayb", "/+xab", "%+xab", "/*xab", "%*xab", "//xab", "/%xab", "%/xab", "%%xab",
    "/+/xabc", "/+%xabc", "%+%xayb", "/%+*xaybc", "%/+*xaybc", "%*/xabc", "/++*xa*ybzc", "%++*xa*ybzc", "/^*xayb",
    "+*/xaa%xa", "+*/xab%xc", "+*%/xaba%xa", "+x*/xaa", "+x*/+xbaa", "+*/xaax", "+/+xac/+xbc", "+/xa/+xba", "+%xa/+xba",
    "+*xb*/xac", "+%xa%+xba", "/+x%xaa", "/+*xvyv", "%+*xvyv", "/*xvv", "/+xvv", "+*/xvv%xv", "/+axb", "%+axb",
    // Bounds.
    "^+xa+xb", "^+xy+xz", "^^xab", "^^xyx", "^^xy^xz", "^*xa*ya", "^*xab", "^/xa/ya", "^/xab", "^%xab", "^+axb",
    "^*/+xbaax", "+^xyx", "+^+xyzx", "+^xy^xy", "+^xa^+xbc", "*^xy^xy", "/^xab", "%^xab",
    // What a condition says of its branches.
    "?<xa/xb%xb", "?<xa^xbx", "?<xy+xyx", "?<%xab/xcy", "?<%xab%xcx", "?<xa?<xbxyz", "+?pxy?pzx", "?,pq?pxyz",
];
const FLOATS: &[&str] = &[
    "+xy", "+xa", "+ax", "*xa", "*xy", "+*xyz", "+*xa*xb", "/xa", "/+xab", "/*xab", "//xab", "^xy", "^xa", "^^xab",
    "^+xa+xb", "^*xa*ya", "?pxy", "?<xyxy", "|x", "Fx", "F/xa", "+x*F/xaa", "~x", "~/xa",
];
#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "<xy", "<xa", "<xa", "<+xab", "<+axb", "<*xab", "<a*xb", "<*xa*ya", "<+xy+xz", "<+xyx", "</xab", "<%xab", "<%+xabc",
    "<*/xaax", "<*/+xbaa+xy", "<+*xayb", "<+*xa%ybc", "<^xyx", "<^xab", "<*xya", "<*xxa", "</xa/ya", "<%xa%ya", "<%xva",
    "!p", ",pq", ",p!q", ",<xa<xb", ",<xy<yx", ",<xy,<yz<xz", ",<xa<yb", ",</xab<%xac", ",<+xab<%xcb", ",,pqp",
];

/// What the expressions of one stage are made from.
struct Stock<'a> {
    ty: Ty,
    domain: &'a [usize],
    leaves: Vec<Expr>,
    constants: Vec<i64>,
    truncates: bool,
    /// How many more idioms may be used.
    fuel: u32,
}

/// What the letters of one idiom stand for.
type Letters = BTreeMap<char, Expr>;

impl Builder<'_> {
    /// A valid expression over `domain`, with idioms nested up to `depth` deep. With no `leaves`, it makes its own.
    pub(super) fn tempting(&mut self, ty: Ty, domain: &[usize], mut leaves: Vec<Expr>, depth: u32) -> Expr {
        if leaves.is_empty() {
            leaves = (0..3).map(|_| self.leaf(ty, domain)).collect();
        }
        let (base, factor) = (self.rng.pick(&[2, 2, 3, 4, 4, 5, 6, 8]), self.rng.pick(&[2, 2, 3, 4]));
        let mut constants = vec![base, base, base, base * factor, base * factor, factor, 1, 2, base - 1, base + 1, 0];
        constants
            .push(domain.iter().map(|&extent| extent as i64).nth(self.rng.usize(..3)).unwrap_or(base * factor - 1));
        if self.rng.odds(1, 8) {
            constants.push((1 << self.rng.pick(&[7, 8, 15, 16, 28, 30, 31, 32, 40])) - self.rng.i64(0..=1));
        }
        let mut stock = Stock { ty, domain, leaves, constants, truncates: self.rng.odds(1, 4), fuel: 2 * depth };
        if depth > 1 && self.rng.odds(1, 4) {
            return self.grow(&mut stock, CONDITIONS, depth).map_or(Expr::constant(ty, 0), |truth| truth.cast(ty));
        }
        self.term(&mut stock, depth)
    }

    /// A variable, of which the compiler knows the range, or the sign, or nothing.
    fn leaf(&mut self, ty: Ty, domain: &[usize]) -> Expr {
        let axis = self.rng.usize(..domain.len());
        let leaf = match self.rng.u8(..10) {
            0..=3 => self.kernel.axis(axis),
            4 if !ty.is_unsigned() => self.kernel.axis(axis).by(Op::Sub, self.rng.i64(1..=domain[axis] as i64)),
            5 if self.kernel.symbolic.is_some() => Expr::leaf(Op::Symbol, self.kernel.index),
            _ => {
                let stored = if self.rng.odds(1, 5) { self.ty() } else { ty };
                let most = match self.rng.u8(..12) {
                    0 if !ty.is_float() && !stored.is_float() => stored.range().1.min(ty.range().1) / 2,
                    1 | 2 => 100,
                    _ => 20,
                };
                let least = if ty.is_unsigned() { 0 } else { -most };
                let axes = if self.rng.odds(1, 4) { vec![axis] } else { (0..domain.len()).collect() };
                let input = self.input_within(stored, axes.iter().map(|&axis| domain[axis]).collect(), least, most);
                load(&input, axes.iter().map(|&axis| self.kernel.axis(axis)).collect())
            }
        };
        leaf.cast(ty)
    }

    fn term(&mut self, stock: &mut Stock<'_>, depth: u32) -> Expr {
        let idioms = if stock.ty.is_float() { FLOATS } else { INTEGERS };
        let grown = (depth > 0 && stock.fuel > 0).then(|| self.grow(stock, idioms, depth)).flatten();
        grown.unwrap_or_else(|| self.rng.pick(&stock.leaves))
    }

    fn grow(&mut self, stock: &mut Stock<'_>, idioms: &[&str], depth: u32) -> Option<Expr> {
        let fuel = stock.fuel.saturating_sub(1);
        (0..TRIES).find_map(|_| {
            stock.fuel = fuel;
            let idiom = self.rng.pick(idioms);
            let expr = self.read(&mut idiom.chars(), &mut Letters::new(), stock, depth.saturating_sub(1))?;
            self.memory.span(&expr, stock.domain).is_ok().then_some(expr)
        })
    }

    fn read(
        &mut self,
        idiom: &mut Chars<'_>,
        letters: &mut Letters,
        stock: &mut Stock<'_>,
        depth: u32,
    ) -> Option<Expr> {
        let sign = idiom.next()?;
        if sign.is_ascii_lowercase() {
            if !letters.contains_key(&sign) || self.rng.odds(1, 12) {
                let meaning = self.letter(sign, stock, depth)?;
                letters.insert(sign, meaning);
            }
            return letters.get(&sign).cloned();
        }
        let truncates = stock.truncates != self.rng.odds(1, 12);
        let (op, arity) = match sign {
            '+' => (self.rng.pick(&[Op::Add, Op::Add, Op::Sub]), 2),
            '*' => (Op::Mul, 2),
            '/' if stock.ty.is_float() => (Op::Divide, 2),
            '/' if self.rng.odds(1, 20) => (Op::CeilDiv, 2),
            '/' => (if truncates { Op::TruncDiv } else { Op::FloorDiv }, 2),
            '%' => (if truncates { Op::TruncMod } else { Op::FloorMod }, 2),
            '^' => (self.rng.pick(&[Op::Min, Op::Max]), 2),
            '&' => (self.rng.pick(&[Op::BitAnd, Op::BitAnd, Op::BitOr, Op::BitXor]), 2),
            ',' => (self.rng.pick(&[Op::And, Op::Or]), 2),
            '<' => (self.rng.pick(&[Op::Lt, Op::Lt, Op::Le, Op::Gt, Op::Ge, Op::Eq, Op::Eq, Op::Ne]), 2),
            '?' => (self.rng.pick(&[Op::Select, Op::If]), 3),
            'L' => (Op::ShiftLeft, 2),
            'R' => (Op::ShiftRight, 2),
            'F' => (self.rng.pick(&[Op::Floor, Op::Ceil]), 1),
            '|' => (Op::Abs, 1),
            '!' => (Op::Not, 1),
            _ => (Op::Cast, 1),
        };
        let mut args: Vec<Expr> = (0..arity).map(|_| self.read(idiom, letters, stock, depth)).collect::<Option<_>>()?;
        if op == Op::Cast {
            let other = if self.rng.odds(1, 8) { Ty::Bool } else { self.ty() };
            return Some(args.pop()?.cast(other).cast(stock.ty));
        }
        if "+*^&,<".contains(sign) && self.rng.odds(1, 4) {
            args.reverse();
        }
        Some(Expr::apply(op, args))
    }

    fn letter(&mut self, letter: char, stock: &mut Stock<'_>, depth: u32) -> Option<Expr> {
        let ty = stock.ty;
        let depth_of_term = if self.rng.odds(1, 3) { depth } else { 0 };
        Some(match letter {
            'p' | 'q' if stock.fuel == 0 => self.grow(stock, &CONDITIONS[..3], 0)?,
            'p' | 'q' => self.grow(stock, CONDITIONS, depth)?,
            'x' | 'y' | 'z' => self.term(stock, depth_of_term),
            's' if self.rng.odds(1, 4) => self.term(stock, 0).by(Op::BitAnd, 3),
            's' => Expr::constant(ty, self.rng.pick(&[0, 1, 1, 2, 2, 3, 4, i64::from(ty.width()) - 1])),
            'v' => {
                let (op, number) = self.rng.pick(&[
                    (Op::Add, 1),
                    (Op::Add, 0),
                    (Op::Max, 1),
                    (Op::Min, -1),
                    (Op::BitOr, 1),
                    (Op::Sub, 21),
                ]);
                self.term(stock, depth_of_term).by(op, number)
            }
            _ => {
                let sign = if !ty.is_unsigned() && self.rng.odds(1, 4) { -1 } else { 1 };
                Expr::constant(ty, self.rng.pick(&stock.constants) * sign * ty.one())
            }
        })
    }
}
