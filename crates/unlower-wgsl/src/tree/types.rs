//! Types.

use super::{ExprId, StructId, TypeId};

/// Declares an enum whose variants each have one spelling in WGSL.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $variant,)*
        }

        impl $name {
            /// The spelling in WGSL.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The variant that is spelled `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(super) use keywords;

keywords! {
    /// A scalar type. The abstract ones occur only inside const-expressions.
    Scalar {
        Bool "bool", I32 "i32", U32 "u32", F32 "f32", F16 "f16",
        AbstractInt "abstract-int", AbstractFloat "abstract-float",
    }
}

keywords! {
    /// Where a variable lives. Textures and samplers are in `Handle`.
    AddressSpace {
        Function "function", Private "private", Workgroup "workgroup", Uniform "uniform", Storage "storage",
        Immediate "immediate", Handle "handle",
    }
}

keywords! {
    /// What a shader may do with memory or with a storage texture.
    Access { Read "read", Write "write", ReadWrite "read_write", }
}

keywords! {
    /// The shape of a texture, spelled as in its type's name.
    Dimension { D1 "1d", D2 "2d", D2Array "2d_array", D3 "3d", Cube "cube", CubeArray "cube_array", }
}

impl Scalar {
    /// Whether this is `f32`, `f16` or the abstract float.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F16 | Self::AbstractFloat)
    }

    /// Whether this is `i32`, `u32` or the abstract integer.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::U32 | Self::AbstractInt)
    }

    /// The size in bytes, which is also the alignment.
    pub fn size(self) -> u32 {
        if self == Self::F16 { 2 } else { 4 }
    }
}

impl Dimension {
    /// The name of this `GPUTextureViewDimension`.
    pub fn view_dimension(self) -> &'static str {
        match self {
            Self::D2Array => "2d-array",
            Self::CubeArray => "cube-array",
            _ => self.name(),
        }
    }
}

/// A type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Hidden by a hole or by an error, or part of an extension that is not known.
    Unknown,
    /// The result of a call that returns nothing.
    Void,
    /// A scalar.
    Scalar(Scalar),
    /// A vector of 2 to 4 components.
    Vector(u8, Scalar),
    /// A matrix, stored by columns.
    Matrix {
        /// The number of columns.
        columns: u8,
        /// The number of components in a column.
        rows: u8,
        /// The type of a component.
        scalar: Scalar,
    },
    /// An atomic integer.
    Atomic(Scalar),
    /// An array, with its element type.
    Array(TypeId, ArraySize),
    /// A struct.
    Struct(StructId),
    /// A pointer.
    Pointer(View),
    /// A place in memory, such as a variable. Only [`ExprKind::Load`](super::ExprKind::Load) reads it.
    Reference(View),
    /// `sampler` or `sampler_comparison`.
    Sampler {
        /// Whether it is `sampler_comparison`.
        comparison: bool,
    },
    /// A texture. An external one is `2d`.
    Texture(Dimension, TextureKind),
}

/// What a pointer or a reference gives access to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// The address space.
    pub space: AddressSpace,
    /// The type in memory.
    pub store: TypeId,
    /// The access mode.
    pub access: Access,
}

/// The number of elements in an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArraySize {
    /// Known from the shader alone.
    Fixed(u32),
    /// An override-expression, known once a pipeline gives its constants.
    Override(ExprId),
    /// As many as the binding holds.
    Runtime,
    /// Hidden by a hole or by an error.
    Unknown,
}

/// What a texture holds, and how it is used.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TextureKind {
    /// `texture_2d<T>` and its kin.
    Sampled {
        /// `T`, unless a hole hides it.
        scalar: Option<Scalar>,
        /// Whether it is `texture_multisampled_2d`.
        multisampled: bool,
    },
    /// `texture_depth_2d` and its kin.
    Depth {
        /// Whether it is `texture_depth_multisampled_2d`.
        multisampled: bool,
    },
    /// `texture_storage_2d<format, access>` and its kin.
    Storage {
        /// The texel format, unless a hole hides it.
        format: Option<String>,
        /// The access mode, unless a hole hides it.
        access: Option<Access>,
    },
    /// `texture_external`.
    External,
}

impl TextureKind {
    /// The scalar that a shader sees in a texel, unless a hole hides it.
    pub fn channel(&self) -> Option<Scalar> {
        match self {
            Self::Sampled { scalar, .. } => *scalar,
            Self::Storage { format, .. } => Some(match format.as_deref()? {
                format if format.ends_with("uint") => Scalar::U32,
                format if format.ends_with("sint") => Scalar::I32,
                _ => Scalar::F32,
            }),
            Self::Depth { .. } | Self::External => Some(Scalar::F32),
        }
    }
}

/// The place that a type takes in memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The size. A runtime-sized array counts as one element, so this is also the minimum binding size.
    pub size: u32,
    /// The alignment.
    pub align: u32,
}

impl Layout {
    /// The distance between elements in an array of this type.
    pub fn stride(self) -> u32 {
        self.size.next_multiple_of(self.align)
    }
}
