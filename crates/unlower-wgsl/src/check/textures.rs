//! The overloads of the builtin functions on textures.

use super::{Checker, UNKNOWN, VOID};
use crate::{Builtin as B, Dimension, ExprId, Scalar, TextureKind, Type, TypeId};

/// What an argument after the texture and the sampler must be.
#[derive(Clone, Copy)]
enum Argument {
    /// `i32`s or `u32`s of this width.
    Integer(u8),
    Exactly(u8, Scalar),
    /// A texel of a format that is not known.
    Any,
}

const FLOAT: Argument = Argument::Exactly(1, Scalar::F32);

impl Checker<'_> {
    pub(super) fn texture_builtin(&mut self, builtin: B, arguments: &[ExprId]) -> Option<TypeId> {
        let is_texture = |&argument: &ExprId| matches!(self.shader[self.ty(argument)], Type::Texture(..));
        // Only `textureGather` has something before the texture: the component.
        let position =
            arguments.iter().position(is_texture).filter(|&at| at <= usize::from(builtin == B::TextureGather));
        let Some(position) = position else { return self.any_vague(arguments).then_some(UNKNOWN) };
        let Type::Texture(dimension, kind) = self.shader[self.ty(arguments[position])].clone() else { return None };
        if position == 1 {
            self.texture_argument(arguments[0], Argument::Integer(1));
        }
        let mut rest = &arguments[position + 1..];
        let (expected, optional) = expected_arguments(builtin, dimension, &kind);
        if builtin.takes_sampler() {
            let (&sampler, others) = rest.split_first()?;
            let comparison =
                matches!(builtin, B::TextureGatherCompare | B::TextureSampleCompare | B::TextureSampleCompareLevel);
            let ty = self.intern(Type::Sampler { comparison });
            self.convert(sampler, ty);
            rest = others;
        }
        if rest.len() == expected.len() || (optional && rest.len() + 1 == expected.len()) {
            rest.iter().zip(expected).for_each(|(&argument, expected)| self.texture_argument(argument, expected));
        } else if !self.any_vague(rest) {
            return None;
        }
        let (width, scalar) = match builtin {
            B::TextureStore => return Some(VOID),
            B::TextureDimensions => (if is_cube(dimension) { 2 } else { coordinates(dimension) }, Some(Scalar::U32)),
            B::TextureNumLayers | B::TextureNumLevels | B::TextureNumSamples => (1, Some(Scalar::U32)),
            B::TextureGather | B::TextureGatherCompare => (4, kind.channel()),
            _ => (if matches!(kind, TextureKind::Depth { .. }) { 1 } else { 4 }, kind.channel()),
        };
        Some(scalar.map_or(UNKNOWN, |scalar| self.vector(width, scalar)))
    }

    fn texture_argument(&mut self, argument: ExprId, expected: Argument) {
        match expected {
            Argument::Integer(width) => {
                let unsigned = self.leaf(self.ty(argument)) == Some(Scalar::U32);
                self.convert_to_vector(argument, width, if unsigned { Scalar::U32 } else { Scalar::I32 });
            }
            Argument::Exactly(width, scalar) => self.convert_to_vector(argument, width, scalar),
            Argument::Any => {}
        }
    }
}

fn is_cube(dimension: Dimension) -> bool {
    matches!(dimension, Dimension::Cube | Dimension::CubeArray)
}

fn coordinates(dimension: Dimension) -> u8 {
    match dimension {
        Dimension::D1 => 1,
        Dimension::D2 | Dimension::D2Array => 2,
        Dimension::D3 | Dimension::Cube | Dimension::CubeArray => 3,
    }
}

/// The arguments after the texture and the sampler, and whether the last may be left out.
fn expected_arguments(builtin: B, dimension: Dimension, kind: &TextureKind) -> (Vec<Argument>, bool) {
    let width = coordinates(dimension);
    let floats = Argument::Exactly(width, Scalar::F32);
    let mut expected = match builtin {
        B::TextureDimensions => return (vec![Argument::Integer(1)], true),
        B::TextureNumLayers | B::TextureNumLevels | B::TextureNumSamples => return (Vec::new(), false),
        B::TextureLoad | B::TextureStore => vec![Argument::Integer(width)],
        _ => vec![floats],
    };
    if matches!(dimension, Dimension::D2Array | Dimension::CubeArray) {
        expected.push(Argument::Integer(1));
    }
    match (builtin, kind) {
        (B::TextureLoad, TextureKind::Sampled { .. })
        | (B::TextureLoad | B::TextureSampleLevel, TextureKind::Depth { .. }) => {
            expected.push(Argument::Integer(1));
        }
        (B::TextureStore, _) => {
            expected.push(kind.channel().map_or(Argument::Any, |scalar| Argument::Exactly(4, scalar)))
        }
        (B::TextureSampleGrad, _) => expected.extend([floats, floats]),
        (B::TextureLoad | B::TextureSample | B::TextureGather | B::TextureSampleBaseClampToEdge, _) => {}
        _ => expected.push(FLOAT),
    }
    let has_offset = builtin.takes_sampler() && builtin != B::TextureSampleBaseClampToEdge && !is_cube(dimension);
    if has_offset {
        expected.push(Argument::Exactly(width, Scalar::I32));
    }
    (expected, has_offset)
}
