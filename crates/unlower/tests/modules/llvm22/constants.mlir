// Numbers of every kind, and floats at which MLIR's printer changes its form.
module attributes {
  a.floats = dense<[0.1, 1.0e-5, 16777216.0, 123456.789, 3.4028235e38, 1.0e-45, 0.00123456789, -0.0, 0x7FC00000]> : tensor<9xf32>,
  a.doubles = [0.1, 0.30000000000000004, 1.0e300, 4.9e-324, 9007199254740992.0, 0.1 : f80, 0.1 : f128],
  a.small = [0.3 : f16, 0.3 : bf16, 0.3 : tf32, 0.3 : f8E5M2, 0.3 : f8E4M3, 0.3 : f8E3M4, 448.0 : f8E4M3FN, 0.3 : f8E5M2FNUZ,
             0.3 : f8E4M3FNUZ, 0.3 : f8E4M3B11FNUZ, 0.25 : f8E8M0FNU, 2.4 : f6E2M3FN, 0.3 : f6E3M2FN, -5.1 : f4E2M1FN],
  a.integers = [-8 : i4, 255 : ui8, 255 : i8, 18446744073709551615 : ui64, -1 : i200, 340282366920938463463374607431768211455 : ui128],
  a.arrays = [array<i1: true, false>, array<f64: 1.5>, array<i8>, dense<[(1.0, 2.0), (3.0, -4.0)]> : tensor<2xcomplex<f32>>],
  a.shapes = [dense<> : tensor<0x2xi8>, dense<[[1], [1]]> : tensor<2x1xi4>, dense<["a", "b\00"]> : tensor<2x!a.text>, sparse<> : tensor<2xi8>],
  a.names = [@a::@"b c", distinct[0]<1>, {"k y", u = unit}, loc(fused<"m">["f":1:2 to 3:4, "n"("g":5:6 to :9)])],
  a.types = [memref<*xf32, 2>, tensor<*xi1>, vector<2x[4]xindex>, tuple<none, (i8) -> (() -> ())>, !quant.any<i8<-8:7>:f32>,
             !quant.uniform<u8:f32:{0:1, 1:2}, {{2.0:120, 0.5}, {1.0, 3.0:1}}>, !quant.calibrated<f32<-1.0:1.5>>]
} {}
