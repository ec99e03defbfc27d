//! The names of the builtin functions.

use super::types::keywords;

// The order matters: the methods below test ranges of it.
keywords! {
    /// A builtin function. The result type of `bitcast<T>` is the type of its expression.
    Builtin {
        Bitcast "bitcast", All "all", Any "any", Select "select", ArrayLength "arrayLength", Abs "abs", Acos "acos",
        Acosh "acosh", Asin "asin", Asinh "asinh", Atan "atan", Atanh "atanh", Atan2 "atan2", Ceil "ceil",
        Clamp "clamp", Cos "cos", Cosh "cosh", CountLeadingZeros "countLeadingZeros", CountOneBits "countOneBits",
        CountTrailingZeros "countTrailingZeros", Cross "cross", Degrees "degrees", Determinant "determinant",
        Distance "distance", Dot "dot", Dot4U8Packed "dot4U8Packed", Dot4I8Packed "dot4I8Packed", Exp "exp",
        Exp2 "exp2", ExtractBits "extractBits", FaceForward "faceForward", FirstLeadingBit "firstLeadingBit",
        FirstTrailingBit "firstTrailingBit", Floor "floor", Fma "fma", Fract "fract", Frexp "frexp",
        InsertBits "insertBits", InverseSqrt "inverseSqrt", Ldexp "ldexp", Length "length", Log "log", Log2 "log2",
        Max "max", Min "min", Mix "mix", Modf "modf", Normalize "normalize", Pow "pow", QuantizeToF16 "quantizeToF16",
        Radians "radians", Reflect "reflect", Refract "refract", ReverseBits "reverseBits", Round "round",
        Saturate "saturate", Sign "sign", Sin "sin", Sinh "sinh", Smoothstep "smoothstep", Sqrt "sqrt", Step "step",
        Tan "tan", Tanh "tanh", Transpose "transpose", Trunc "trunc",

        Dpdx "dpdx", DpdxCoarse "dpdxCoarse", DpdxFine "dpdxFine", Dpdy "dpdy", DpdyCoarse "dpdyCoarse",
        DpdyFine "dpdyFine", Fwidth "fwidth", FwidthCoarse "fwidthCoarse", FwidthFine "fwidthFine",

        TextureDimensions "textureDimensions", TextureGather "textureGather",
        TextureGatherCompare "textureGatherCompare", TextureLoad "textureLoad", TextureNumLayers "textureNumLayers",
        TextureNumLevels "textureNumLevels", TextureNumSamples "textureNumSamples", TextureSample "textureSample",
        TextureSampleBias "textureSampleBias", TextureSampleCompare "textureSampleCompare",
        TextureSampleCompareLevel "textureSampleCompareLevel", TextureSampleGrad "textureSampleGrad",
        TextureSampleLevel "textureSampleLevel", TextureSampleBaseClampToEdge "textureSampleBaseClampToEdge",
        TextureStore "textureStore",

        AtomicLoad "atomicLoad", AtomicStore "atomicStore", AtomicAdd "atomicAdd", AtomicSub "atomicSub",
        AtomicMax "atomicMax", AtomicMin "atomicMin", AtomicAnd "atomicAnd", AtomicOr "atomicOr",
        AtomicXor "atomicXor", AtomicExchange "atomicExchange", AtomicCompareExchangeWeak "atomicCompareExchangeWeak",

        Pack4x8snorm "pack4x8snorm", Pack4x8unorm "pack4x8unorm", Pack4xI8 "pack4xI8", Pack4xU8 "pack4xU8",
        Pack4xI8Clamp "pack4xI8Clamp", Pack4xU8Clamp "pack4xU8Clamp", Pack2x16snorm "pack2x16snorm",
        Pack2x16unorm "pack2x16unorm", Pack2x16float "pack2x16float", Unpack4x8snorm "unpack4x8snorm",
        Unpack4x8unorm "unpack4x8unorm", Unpack4xI8 "unpack4xI8", Unpack4xU8 "unpack4xU8",
        Unpack2x16snorm "unpack2x16snorm", Unpack2x16unorm "unpack2x16unorm", Unpack2x16float "unpack2x16float",

        StorageBarrier "storageBarrier", TextureBarrier "textureBarrier", WorkgroupBarrier "workgroupBarrier",
        WorkgroupUniformLoad "workgroupUniformLoad",

        SubgroupAdd "subgroupAdd", SubgroupExclusiveAdd "subgroupExclusiveAdd",
        SubgroupInclusiveAdd "subgroupInclusiveAdd", SubgroupAll "subgroupAll", SubgroupAnd "subgroupAnd",
        SubgroupAny "subgroupAny", SubgroupBallot "subgroupBallot", SubgroupBroadcast "subgroupBroadcast",
        SubgroupBroadcastFirst "subgroupBroadcastFirst", SubgroupElect "subgroupElect", SubgroupMax "subgroupMax",
        SubgroupMin "subgroupMin", SubgroupMul "subgroupMul", SubgroupExclusiveMul "subgroupExclusiveMul",
        SubgroupInclusiveMul "subgroupInclusiveMul", SubgroupOr "subgroupOr", SubgroupShuffle "subgroupShuffle",
        SubgroupShuffleDown "subgroupShuffleDown", SubgroupShuffleUp "subgroupShuffleUp",
        SubgroupShuffleXor "subgroupShuffleXor", SubgroupXor "subgroupXor", QuadBroadcast "quadBroadcast",
        QuadSwapDiagonal "quadSwapDiagonal", QuadSwapX "quadSwapX", QuadSwapY "quadSwapY",
    }
}

impl Builtin {
    /// Whether a call with constant arguments is a const-expression.
    pub(crate) fn is_const(self) -> bool {
        let ranges =
            [Self::Bitcast..=Self::Select, Self::Abs..=Self::Trunc, Self::Pack4x8snorm..=Self::Unpack2x16float];
        ranges.iter().any(|range| range.contains(&self))
    }

    /// Whether it takes a texture.
    pub fn is_texture(self) -> bool {
        (Self::TextureDimensions..=Self::TextureStore).contains(&self)
    }

    /// Whether it takes a sampler, after the texture.
    pub(crate) fn takes_sampler(self) -> bool {
        matches!(self, Self::TextureGather | Self::TextureGatherCompare)
            || (Self::TextureSample..=Self::TextureSampleBaseClampToEdge).contains(&self)
    }

    /// Whether it takes a pointer to an atomic.
    pub fn is_atomic(self) -> bool {
        (Self::AtomicLoad..=Self::AtomicCompareExchangeWeak).contains(&self)
    }
}
