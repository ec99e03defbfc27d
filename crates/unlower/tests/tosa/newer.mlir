"builtin.module"() ({
  "func.func"() <{arg_attrs = [{tosa.tensor_name = "TosaInput_0"}, {tosa.tensor_name = "TosaInput_1"}, {tosa.tensor_name = "TosaInput_2"}, {tosa.tensor_name = "TosaInput_3"}, {tosa.tensor_name = "TosaInput_4"}, {tosa.tensor_name = "TosaInput_5"}], function_type = (tensor<1x4x4x32xf32>, tensor<1x8x32xf32>, tensor<1x2xi32>, tensor<*xf32>, tensor<?x3xi16>, tensor<2xbf16>) -> tensor<1x8xi32>, res_attrs = [{tosa.tensor_name = "TosaOutput_0"}], sym_name = "main"}> ({
  ^bb0(%arg0: tensor<1x4x4x32xf32>, %arg1: tensor<1x8x32xf32>, %arg2: tensor<1x2xi32>, %arg3: tensor<*xf32>, %arg4: tensor<?x3xi16>, %arg5: tensor<2xbf16>):
    %0 = "tosa.const"() <{values = dense<[1, -2, 3]> : tensor<3xi4>}> : () -> tensor<3xi4>
    %1 = "tosa.const"() <{values = dense<[1, -2]> : tensor<2xi48>}> : () -> tensor<2xi48>
    %2 = "tosa.const"() <{values = dense<[1, -2]> : tensor<2xi64>}> : () -> tensor<2xi64>
    %3 = "tosa.const"() <{values = dense<[true, false, true]> : tensor<3xi1>}> : () -> tensor<3xi1>
    %4 = "tosa.const"() <{values = dense<[1.000000e+00, 2.000000e+00, -1.000000e+00]> : tensor<3xf4E2M1FN>}> : () -> tensor<3xf4E2M1FN>
    %5 = "tosa.const"() <{values = dense<[1.000000e+00, 2.000000e+00, -1.000000e+00, 3.000000e+00, 5.000000e-01]> : tensor<5xf6E2M3FN>}> : () -> tensor<5xf6E2M3FN>
    %6 = "tosa.const"() <{values = dense<[1.000000e+00, -2.000000e+00]> : tensor<2xf6E3M2FN>}> : () -> tensor<2xf6E3M2FN>
    %7 = "tosa.const"() <{values = dense<[1.000000e+00, -2.000000e+00]> : tensor<2xf8E4M3FN>}> : () -> tensor<2xf8E4M3FN>
    %8 = "tosa.const"() <{values = dense<[1.000000e+00, -2.000000e+00]> : tensor<2xf8E5M2>}> : () -> tensor<2xf8E5M2>
    %9 = "tosa.const"() <{values = dense<[1.000000e+00, 4.000000e+00]> : tensor<2xf8E8M0FNU>}> : () -> tensor<2xf8E8M0FNU>
    %10 = "tosa.const"() <{values = dense<[1.000000e+00, -2.000000e+00]> : tensor<2xf16>}> : () -> tensor<2xf16>
    %11 = "tosa.const"() <{values = dense<[1.000000e+00, -2.000000e+00]> : tensor<2xbf16>}> : () -> tensor<2xbf16>
    %12 = "tosa.clamp"(%arg5) <{max_val = 2.000000e+00 : bf16, min_val = -1.500000e+00 : bf16, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<2xbf16>) -> tensor<2xbf16>
    %13 = "tosa.clamp"(%arg4) <{max_val = 2 : i16, min_val = -300 : i16, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<?x3xi16>) -> tensor<?x3xi16>
    %14 = "tosa.cast"(%arg4) <{input_unsigned = true}> : (tensor<?x3xi16>) -> tensor<?x3xf32>
    %15 = "tosa.cast"(%arg1) <{input_unsigned = false}> : (tensor<1x8x32xf32>) -> tensor<1x8x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f8E4M3FN>>
    %16 = "tosa.const_shape"() <{values = dense<> : tensor<0xindex>}> : () -> !tosa.shape<0>
    %17 = "tosa.const_shape"() <{values = dense<2> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %18 = "tosa.const_shape"() <{values = dense<1> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %19 = "tosa.const_shape"() <{values = dense<0> : tensor<4xindex>}> : () -> !tosa.shape<4>
    %20 = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
    %21 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %22 = "tosa.dim"(%arg0) <{axis = 2 : i32}> : (tensor<1x4x4x32xf32>) -> !tosa.shape<1>
    %23 = "tosa.concat_shape"(%22, %17) : (!tosa.shape<1>, !tosa.shape<2>) -> !tosa.shape<3>
    %24 = "tosa.add_shape"(%17, %18) : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    %25 = "tosa.sub_shape"(%17, %18) : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    %26 = "tosa.mul_shape"(%17, %18) : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    %27 = "tosa.max_shape"(%17, %18) : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    %28 = "tosa.min_shape"(%17, %18) : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    %29 = "tosa.mod_shape"(%17, %18) : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    %30 = "tosa.div_ceil_shape"(%17, %18) : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    %31 = "tosa.div_floor_shape"(%17, %18) : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
    %32 = "tosa.exp2_shape"(%17) : (!tosa.shape<2>) -> !tosa.shape<2>
    %33 = "tosa.log2_ceil_shape"(%17) : (!tosa.shape<2>) -> !tosa.shape<2>
    %34 = "tosa.log2_floor_shape"(%17) : (!tosa.shape<2>) -> !tosa.shape<2>
    %35 = "tosa.slice_shape"(%17, %20, %20) : (!tosa.shape<2>, tensor<1xi32>, tensor<1xi32>) -> !tosa.shape<1>
    "tosa.assert_equal_shape"(%17, %18) <{allow_broadcast = true}> : (!tosa.shape<2>, !tosa.shape<2>) -> ()
    %36 = "tosa.max_pool2d_adaptive"(%arg0, %17, %17, %19) <{nan_mode = #tosa.nan_mode<IGNORE>}> : (tensor<1x4x4x32xf32>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<1x2x2x32xf32>
    %37 = "tosa.avg_pool2d_adaptive"(%arg0, %21, %21, %17, %17, %19) <{acc_type = f32}> : (tensor<1x4x4x32xf32>, tensor<1xf32>, tensor<1xf32>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<1x2x2x32xf32>
    %38 = "tosa.row_gather"(%arg1, %arg2, %20) : (tensor<1x8x32xf32>, tensor<1x2xi32>, tensor<1xi32>) -> tensor<1x2x32xf32>
    %39 = "tosa.matmul_t"(%arg1, %arg1, %21, %21) : (tensor<1x8x32xf32>, tensor<1x8x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8xf32>
    %40 = "tosa.argmin"(%39) <{axis = 2 : i32, nan_mode = #tosa.nan_mode<IGNORE>}> : (tensor<1x8x8xf32>) -> tensor<1x8xi32>
    %41:2 = "tosa.cast_to_block_scaled"(%arg1) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}> : (tensor<1x8x32xf32>) -> (tensor<1x8x32x!tosa.mxint8>, tensor<1x8x1xf8E8M0FNU>)
    %42 = "tosa.cast_from_block_scaled"(%41#0, %41#1) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}> : (tensor<1x8x32x!tosa.mxint8>, tensor<1x8x1xf8E8M0FNU>) -> tensor<1x8x32xf32>
    %43 = "tosa.matmul_t_block_scaled"(%41#0, %41#1, %41#0, %41#1) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}> : (tensor<1x8x32x!tosa.mxint8>, tensor<1x8x1xf8E8M0FNU>, tensor<1x8x32x!tosa.mxint8>, tensor<1x8x1xf8E8M0FNU>) -> tensor<1x8x8xf32>
    %44 = "tosa.row_gather_block_scaled"(%arg1, %arg2, %20) <{block_size = #tosa.block_size<BLOCK_SIZE_1>}> : (tensor<1x8x32xf32>, tensor<1x2xi32>, tensor<1xi32>) -> tensor<1x2x32xf32>
    %45 = "tosa.const_shape"() <{values = dense<[8, 32]> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %46 = "tosa.reshape_block_scaled"(%arg1, %45) <{block_size = #tosa.block_size<BLOCK_SIZE_1>}> : (tensor<1x8x32xf32>, !tosa.shape<2>) -> tensor<8x32xf32>
    %47:2 = "tosa.cast_to_block_scaled"(%arg0) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}> : (tensor<1x4x4x32xf32>) -> (tensor<1x4x4x32xf4E2M1FN>, tensor<1x4x4x1xf8E8M0FNU>)
    %48 = "tosa.conv2d_block_scaled"(%47#0, %47#1, %47#0, %47#1, %21, %19, %18, %18) <{block_size = #tosa.block_size<BLOCK_SIZE_32>}> : (tensor<1x4x4x32xf4E2M1FN>, tensor<1x4x4x1xf8E8M0FNU>, tensor<1x4x4x32xf4E2M1FN>, tensor<1x4x4x1xf8E8M0FNU>, tensor<1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x1x1xf32>
    "func.return"(%40) : (tensor<1x8xi32>) -> ()
  }) : () -> ()
}) {tosa.description = "TOSA FBS Converted", tosa.fbs_version = "1.1.0d"} : () -> ()

