//! The indexing maps that named linalg ops imply.

use unlower_ir::{AffineExpr, AffineMap, AffineOp};
use unlower_tensor::{Error, Result, Shape, ensure};

use super::operands::{affine_map, malformed};
use crate::walk::Site;

/// The letters of the axes along which a window slides. In capitals they are the window's own.
const SPATIAL: &str = "dhw";

/// One for each operand, of which `inputs` are inputs.
pub(super) fn of(site: &Site<'_>, ranks: &[usize], inputs: usize) -> Result<Vec<AffineMap>> {
    let written = site.attr("indexing_maps").or(site.attr("linalg.memoized_indexing_maps"));
    if written.is_present() {
        return written.items()?.into_iter().map(|map| affine_map(map).cloned()).collect();
    }
    let (name, rank) = (site.name(), ranks.iter().copied().max().unwrap_or(0) as u32);
    if let Some(layouts) = contraction(name).map(|layouts| layouts.map(str::to_owned)).or_else(|| windowed(name)) {
        return from_layouts(site, &layouts, inputs);
    }
    let all = AffineMap::selecting(rank, 0..rank);
    let without =
        |dropped: Shape| AffineMap::selecting(rank, (0..rank).filter(|&axis| !dropped.contains(&(axis as usize))));
    let (input, output) = match name {
        "broadcast" => (without(site.attr("dimensions").sizes()?), all),
        "reduce" => (all, without(site.attr("dimensions").sizes()?)),
        "transpose" => {
            let order = site.attr("permutation").sizes()?;
            (all, AffineMap::selecting(rank, order.iter().map(|&axis| axis.min(u32::MAX as usize) as u32)))
        }
        "generic" | "contract" => return Err(written.is_not("a list of maps")),
        _ => (all.clone(), all),
    };
    let map = |(index, &own): (usize, &usize)| match index < inputs {
        true if own == 0 => AffineMap::selecting(rank, []),
        true => input.clone(),
        false => output.clone(),
    };
    Ok(ranks.iter().enumerate().map(map).collect())
}

/// The two inputs and the output, with a letter for each axis.
pub(super) fn contraction(name: &str) -> Option<[&'static str; 3]> {
    Some(match name.trim_start_matches("quantized_").trim_end_matches("_unsigned") {
        "dot" => ["k", "k", ""],
        "matvec" => ["mk", "k", "m"],
        "vecmat" => ["k", "kn", "n"],
        "matmul" => ["mk", "kn", "mn"],
        "matmul_transpose_a" => ["km", "kn", "mn"],
        "matmul_transpose_b" => ["mk", "nk", "mn"],
        "mmt4d" => ["mkxz", "nkyz", "mnxy"],
        "batch_matvec" => ["bmk", "bk", "bm"],
        "batch_vecmat" => ["bk", "bkn", "bn"],
        "batch_matmul" => ["bmk", "bkn", "bmn"],
        "batch_matmul_transpose_a" => ["bkm", "bkn", "bmn"],
        "batch_matmul_transpose_b" => ["bmk", "bnk", "bmn"],
        "batch_mmt4d" => ["bmkxz", "bnkyz", "bmnxy"],
        "batch_reduce_matmul" => ["bmk", "bkn", "mn"],
        _ => return None,
    })
}

/// Likewise, for a convolution or a pool, whose name spells the layouts.
pub(super) fn windowed(name: &str) -> Option<[String; 3]> {
    let words: Vec<&str> = name.split('_').collect();
    let (input, window, output) = match words[..] {
        ["conv", count] => {
            let space = SPATIAL.get(2 - ["1d", "2d", "3d"].iter().position(|&known| known == count)?..)?;
            (space, space.to_owned(), space.to_owned())
        }
        ["conv", _, input, filter] | ["conv", _, input, filter, "q"] => {
            (input, filter.to_owned(), input.replace('c', "f"))
        }
        ["depthwise", "conv", _, input, filter] | ["depthwise", "conv", _, input, filter, "q"] => {
            (input, filter.to_owned(), [input, if filter.ends_with('m') { "m" } else { "" }].concat())
        }
        ["pooling", input, ..] => (input, input.replace(['n', 'c'], ""), input.to_owned()),
        _ => return None,
    };
    let own = |letter: char| if SPATIAL.contains(letter) { letter.to_ascii_uppercase() } else { letter };
    (name.len() <= 64).then(|| [input.to_owned(), window.chars().map(own).collect(), output])
}

/// Any inputs after the first two are scalar zero points.
fn from_layouts(site: &Site<'_>, [first, second, output]: &[String; 3], inputs: usize) -> Result<Vec<AffineMap>> {
    let mut letters: Vec<char> = Vec::new();
    for letter in output.chars().chain(second.chars()).chain(first.chars()) {
        if !letters.contains(&letter) {
            letters.push(letter);
        }
    }
    let axis =
        |letter: char| AffineExpr::Dimension(letters.iter().take_while(|&&known| known != letter).count() as u32);
    let map = |results| AffineMap { dimensions: letters.len() as u32, symbols: 0, results };
    let plain = |layout: &str| map(layout.chars().map(axis).collect());
    let slides = first.matches(|letter| SPATIAL.contains(letter)).count();
    let factors = |name| -> Result<_> {
        let factors = site.attr(name).optional(|attr| attr.integers())?.unwrap_or_else(|| vec![1; slides]);
        ensure(factors.len() == slides, "its strides or dilations do not fit its window").map(|()| factors.into_iter())
    };
    let mut factors = factors("strides")?.zip(factors("dilations")?);
    let scaled = |letter, factor| AffineExpr::binary(AffineOp::Mul, axis(letter), AffineExpr::Constant(factor));
    let index = |letter: char| match SPATIAL.contains(letter).then(|| factors.next()).flatten() {
        Some((stride, dilation)) => {
            AffineExpr::binary(AffineOp::Add, scaled(letter, stride), scaled(letter.to_ascii_uppercase(), dilation))
        }
        None => axis(letter),
    };
    let zero_points = std::iter::repeat_n(plain(""), inputs.checked_sub(2).ok_or_else(malformed)?);
    Ok([map(first.chars().map(index).collect()), plain(second)]
        .into_iter()
        .chain(zero_points)
        .chain([plain(output)])
        .collect())
}

/// The dimension that each result is.
pub(super) fn permutation(map: &AffineMap) -> Result<Shape> {
    let axis = |result: &AffineExpr| if let AffineExpr::Dimension(axis) = *result { Some(axis as usize) } else { None };
    map.results.iter().map(axis).collect::<Option<Shape>>().ok_or(Error::unsupported("a map that is no permutation"))
}
