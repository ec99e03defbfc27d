// What `modules/llvm22/tosa_wide.mlir` lacks: the operators and element types of TOSA 1.1, and kinds of location.
func.func @main(%x: tensor<1x4x4x32xf32>, %m: tensor<1x8x32xf32>, %rows: tensor<1x2xi32>, %any: tensor<*xf32>,
                %some: tensor<?x3xi16>, %half: tensor<2xbf16>) -> tensor<1x8xi32> {
  %0 = tosa.const values(dense<[1, -2, 3]> : tensor<3xi4>) : () -> tensor<3xi4>
  %1 = tosa.const values(dense<[1, -2]> : tensor<2xi48>) : () -> tensor<2xi48>
  %2 = tosa.const values(dense<[1, -2]> : tensor<2xi64>) : () -> tensor<2xi64>
  %3 = tosa.const values(dense<[true, false, true]> : tensor<3xi1>) : () -> tensor<3xi1>
  %4 = tosa.const values(dense<[1.0, 2.0, -1.0]> : tensor<3xf4E2M1FN>) : () -> tensor<3xf4E2M1FN>
  %5 = tosa.const values(dense<[1.0, 2.0, -1.0, 3.0, 0.5]> : tensor<5xf6E2M3FN>) : () -> tensor<5xf6E2M3FN>
  %6 = tosa.const values(dense<[1.0, -2.0]> : tensor<2xf6E3M2FN>) : () -> tensor<2xf6E3M2FN>
  %7 = tosa.const values(dense<[1.0, -2.0]> : tensor<2xf8E4M3FN>) : () -> tensor<2xf8E4M3FN>
  %8 = tosa.const values(dense<[1.0, -2.0]> : tensor<2xf8E5M2>) : () -> tensor<2xf8E5M2>
  %9 = tosa.const values(dense<[1.0, 4.0]> : tensor<2xf8E8M0FNU>) : () -> tensor<2xf8E8M0FNU>
  %10 = tosa.const values(dense<[1.0, -2.0]> : tensor<2xf16>) : () -> tensor<2xf16>
  %11 = tosa.const values(dense<[1.0, -2.0]> : tensor<2xbf16>) : () -> tensor<2xbf16>
  %12 = "tosa.clamp"(%half) <{min_val = -1.5 : bf16, max_val = 2.0 : bf16}> : (tensor<2xbf16>) -> tensor<2xbf16>
  %13 = "tosa.clamp"(%some) <{min_val = -300 : i16, max_val = 2 : i16}> : (tensor<?x3xi16>) -> tensor<?x3xi16>
  %14 = "tosa.cast"(%some) <{input_unsigned = true}> : (tensor<?x3xi16>) -> tensor<?x3xf32>
  %15 = "tosa.cast"(%m) : (tensor<1x8x32xf32>) -> tensor<1x8x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f8E4M3FN>>

  %none = tosa.const_shape values(dense<> : tensor<0xindex>) : () -> !tosa.shape<0>
  %two = tosa.const_shape values(dense<2> : tensor<2xindex>) : () -> !tosa.shape<2>
  %one = tosa.const_shape values(dense<1> : tensor<2xindex>) : () -> !tosa.shape<2>
  %pad = tosa.const_shape values(dense<0> : tensor<4xindex>) : () -> !tosa.shape<4>
  %count = tosa.const values(dense<1> : tensor<1xi32>) : () -> tensor<1xi32>
  %zero = tosa.const values(dense<0.0> : tensor<1xf32>) : () -> tensor<1xf32>
  %20 = "tosa.dim"(%x) <{axis = 2 : i32}> : (tensor<1x4x4x32xf32>) -> !tosa.shape<1>
  %21 = tosa.concat_shape %20, %two : (!tosa.shape<1>, !tosa.shape<2>) -> !tosa.shape<3>
  %22 = tosa.add_shape %two, %one : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %23 = tosa.sub_shape %two, %one : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %24 = tosa.mul_shape %two, %one : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %25 = tosa.max_shape %two, %one : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %26 = tosa.min_shape %two, %one : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %27 = tosa.mod_shape %two, %one : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %28 = tosa.div_ceil_shape %two, %one : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %29 = tosa.div_floor_shape %two, %one : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %30 = tosa.exp2_shape %two : (!tosa.shape<2>) -> !tosa.shape<2>
  %31 = tosa.log2_ceil_shape %two : (!tosa.shape<2>) -> !tosa.shape<2>
  %32 = tosa.log2_floor_shape %two : (!tosa.shape<2>) -> !tosa.shape<2>
  %33 = tosa.slice_shape %two, %count, %count : (!tosa.shape<2>, tensor<1xi32>, tensor<1xi32>) -> !tosa.shape<1>
  "tosa.assert_equal_shape"(%two, %one) <{allow_broadcast = true}> : (!tosa.shape<2>, !tosa.shape<2>) -> ()

  %40 = "tosa.max_pool2d_adaptive"(%x, %two, %two, %pad) <{nan_mode = #tosa.nan_mode<IGNORE>}>
    : (tensor<1x4x4x32xf32>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<1x2x2x32xf32>
  %41 = "tosa.avg_pool2d_adaptive"(%x, %zero, %zero, %two, %two, %pad) <{acc_type = f32}>
    : (tensor<1x4x4x32xf32>, tensor<1xf32>, tensor<1xf32>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<1x2x2x32xf32>
  %42 = "tosa.row_gather"(%m, %rows, %count) : (tensor<1x8x32xf32>, tensor<1x2xi32>, tensor<1xi32>) -> tensor<1x2x32xf32>
    loc(fused<"pass">["a \"b\".py":1:2 to 3:4, "name"])
  %43 = "tosa.matmul_t"(%m, %m, %zero, %zero)
    : (tensor<1x8x32xf32>, tensor<1x8x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8xf32> loc("net.py":5:6 to :9)
  %44 = "tosa.argmin"(%43) <{axis = 2 : i32, nan_mode = #tosa.nan_mode<IGNORE>}> : (tensor<1x8x8xf32>) -> tensor<1x8xi32>
    loc(callsite("inner"("net.py":12:3) at callsite("main.py":4:1 at unknown)))

  %50:2 = "tosa.cast_to_block_scaled"(%m) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}>
    : (tensor<1x8x32xf32>) -> (tensor<1x8x32x!tosa.mxint8>, tensor<1x8x1xf8E8M0FNU>)
  %51 = "tosa.cast_from_block_scaled"(%50#0, %50#1) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}>
    : (tensor<1x8x32x!tosa.mxint8>, tensor<1x8x1xf8E8M0FNU>) -> tensor<1x8x32xf32>
  %52 = "tosa.matmul_t_block_scaled"(%50#0, %50#1, %50#0, %50#1) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}>
    : (tensor<1x8x32x!tosa.mxint8>, tensor<1x8x1xf8E8M0FNU>, tensor<1x8x32x!tosa.mxint8>, tensor<1x8x1xf8E8M0FNU>) -> tensor<1x8x8xf32>
  %53 = "tosa.row_gather_block_scaled"(%m, %rows, %count) <{block_size = #tosa.block_size<BLOCK_SIZE_1>}>
    : (tensor<1x8x32xf32>, tensor<1x2xi32>, tensor<1xi32>) -> tensor<1x2x32xf32>
  %flat = tosa.const_shape values(dense<[8, 32]> : tensor<2xindex>) : () -> !tosa.shape<2>
  %54 = "tosa.reshape_block_scaled"(%m, %flat) <{block_size = #tosa.block_size<BLOCK_SIZE_1>}>
    : (tensor<1x8x32xf32>, !tosa.shape<2>) -> tensor<8x32xf32>
  %55:2 = "tosa.cast_to_block_scaled"(%x) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}>
    : (tensor<1x4x4x32xf32>) -> (tensor<1x4x4x32xf4E2M1FN>, tensor<1x4x4x1xf8E8M0FNU>)
  %56 = "tosa.conv2d_block_scaled"(%55#0, %55#1, %55#0, %55#1, %zero, %pad, %one, %one) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}>
    : (tensor<1x4x4x32xf4E2M1FN>, tensor<1x4x4x1xf8E8M0FNU>, tensor<1x4x4x32xf4E2M1FN>, tensor<1x4x4x1xf8E8M0FNU>, tensor<1xf32>,
       !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x1x1xf32>
  return %44 : tensor<1x8xi32>
}
