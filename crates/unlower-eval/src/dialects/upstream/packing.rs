//! `pack` and `unpack`, which cut axes into tiles and put the tiles' own axes last.

use unlower_tensor::{Padding, Result, Shape, Value, ensure};

use super::operands::{Mixed, malformed, segments};
use crate::walk::Site;

/// For each axis of the plain tensor: how many tiles it has, and their size. The packed axes go with them.
struct Tiling {
    /// The sizes of the plain tensor with each tiled axis split in two.
    split: Shape,
    /// The packed axis that each of those is.
    order: Shape,
    /// The sizes of the plain tensor, in whole tiles.
    padded: Shape,
}

fn tiling(site: &Site<'_>, packed: &Value<'_>, rank: usize, first_tile: usize) -> Result<Tiling> {
    let (tiled, outer) = (site.attr("inner_dims_pos").sizes()?, site.attr("outer_dims_perm").sizes()?);
    let tiles = Mixed::from_operand(site, first_tile).sizes("static_inner_tiles")?;
    ensure(packed.shape().get(rank..) == Some(&tiles[..]), "its tiles do not fit the packed shape")?;
    let mut tiling = Tiling { split: Shape::new(), order: Shape::new(), padded: Shape::new() };
    for axis in 0..rank {
        let place = if outer.is_empty() { Some(axis) } else { outer.iter().position(|&own| own == axis) };
        let inner = tiled.iter().position(|&own| own == axis).map(|tile| rank + tile);
        let mut whole = 1usize;
        for place in [place.ok_or_else(malformed)?].into_iter().chain(inner) {
            tiling.split.push(packed.size(place)?);
            tiling.order.push(place);
            whole = whole.saturating_mul(packed.size(place)?);
        }
        tiling.padded.push(whole);
    }
    Ok(tiling)
}

pub(super) fn pack<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let ([plain, packed], [_, _, filler, _]) = (site.operands()?, segments(site, site.op)?);
    let tiling = tiling(site, &packed, plain.rank(), 2 + filler.len())?;
    let padding =
        |(&whole, &size): (&usize, &usize)| Padding { high: whole as i64 - size as i64, ..Padding::default() };
    let paddings: Vec<Padding> = tiling.padded.iter().zip(plain.shape()).map(padding).collect();
    let padded = if filler.is_empty() { plain } else { plain.pad(&site.operand(2)?, &paddings)? };
    ensure(padded.shape() == &tiling.padded[..], "its tiles do not divide the shape")?;
    padded.reshape(&tiling.split)?.untranspose(&tiling.order)
}

pub(super) fn unpack<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [packed, plain] = site.operands()?;
    let tiling = tiling(site, &packed, plain.rank(), 2)?;
    let padded = packed.transpose(&tiling.order)?.reshape(&tiling.padded)?;
    padded.slice(&vec![0; plain.rank()], plain.shape(), &vec![1; plain.rank()])
}
