"builtin.module"() ({
  "tosa.variable"() <{initial_value = dense<0.000000e+00> : tensor<2x4xf32>, sym_name = "state", type = f32, var_shape = dense<[2, 4]> : tensor<2xindex>}> : () -> ()
  "func.func"() <{arg_attrs = [{tosa.tensor_name = "TosaInput_0"}, {tosa.tensor_name = "TosaInput_1"}, {tosa.tensor_name = "TosaInput_2"}, {tosa.tensor_name = "TosaInput_3"}, {tosa.tensor_name = "TosaInput_4"}, {tosa.tensor_name = "TosaInput_5"}, {tosa.tensor_name = "TosaInput_6"}, {tosa.tensor_name = "TosaInput_7"}, {tosa.tensor_name = "TosaInput_8"}, {tosa.tensor_name = "TosaInput_9"}, {tosa.tensor_name = "TosaInput_10"}, {tosa.tensor_name = "TosaInput_11"}, {tosa.tensor_name = "TosaInput_12"}, {tosa.tensor_name = "TosaInput_13"}], function_type = (tensor<1x8x8x3xf32>, tensor<1x4x4x4x2xf32>, tensor<1x8x8xf32>, tensor<2x6xf32>, tensor<1x6xf32>, tensor<2x4xi32>, tensor<2x4xi32>, tensor<1x4x3xf32>, tensor<1x2xi32>, tensor<4xf32>, tensor<4xf32>, tensor<i1>, tensor<i32>, tensor<2x4xf32>) -> tensor<1x8x8xf32>, res_attrs = [{tosa.tensor_name = "TosaInput_2"}], sym_name = "main"}> ({
  ^bb0(%arg0: tensor<1x8x8x3xf32>, %arg1: tensor<1x4x4x4x2xf32>, %arg2: tensor<1x8x8xf32>, %arg3: tensor<2x6xf32>, %arg4: tensor<1x6xf32>, %arg5: tensor<2x4xi32>, %arg6: tensor<2x4xi32>, %arg7: tensor<1x4x3xf32>, %arg8: tensor<1x2xi32>, %arg9: tensor<4xf32>, %arg10: tensor<4xf32>, %arg11: tensor<i1>, %arg12: tensor<i32>, %arg13: tensor<2x4xf32>):
    %0 = "tosa.const"() <{values = dense<[5.000000e-01, -1.000000e+00, 2.500000e-01, 2.000000e+00]> : tensor<4xf32>}> : () -> tensor<4xf32>
    %1 = "tosa.const"() <{values = dense<"0x000030BF0000403E0000C0BE0000003F000080BD000020BF0000803E0000A0BE0000103F00000000000010BF0000A03E000080BE0000203F0000803D000000BF0000C03E000040BE0000303F0000003E0000E0BE0000E03E000000BE000030BF0000403E0000C0BE0000003F000080BD000020BF0000803E0000A0BE0000103F00000000000010BF0000A03E000080BE0000203F0000803D000000BF0000C03E000040BE0000303F0000003E0000E0BE0000E03E000000BE000030BF0000403E0000C0BE0000003F000080BD000020BF0000803E0000A0BE0000103F00000000000010BF0000A03E000080BE0000203F0000803D000000BF0000C03E000040BE0000303F0000003E0000E0BE0000E03E000000BE000030BF0000403E0000C0BE0000003F000080BD000020BF0000803E0000A0BE0000103F00000000000010BF0000A03E000080BE0000203F0000803D000000BF0000C03E000040BE0000303F0000003E0000E0BE0000E03E000000BE000030BF0000403E0000C0BE0000003F000080BD000020BF0000803E0000A0BE0000103F00000000000010BF0000A03E000080BE0000203F0000803D000000BF"> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32>
    %2 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %3 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %4 = "tosa.conv2d"(%arg0, %1, %0, %2, %3) <{acc_type = f32, dilation = array<i64: 1, 1>, local_bound = false, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}> : (tensor<1x8x8x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x4xf32>
    %5 = "tosa.const"() <{values = dense<[[[[-6.875000e-01], [1.875000e-01], [-3.750000e-01], [5.000000e-01]], [[-6.250000e-02], [-6.250000e-01], [2.500000e-01], [-3.125000e-01]], [[5.625000e-01], [0.000000e+00], [-5.625000e-01], [3.125000e-01]]], [[[-2.500000e-01], [6.250000e-01], [6.250000e-02], [-5.000000e-01]], [[3.750000e-01], [-1.875000e-01], [6.875000e-01], [1.250000e-01]], [[-4.375000e-01], [4.375000e-01], [-1.250000e-01], [-6.875000e-01]]], [[[1.875000e-01], [-3.750000e-01], [5.000000e-01], [-6.250000e-02]], [[-6.250000e-01], [2.500000e-01], [-3.125000e-01], [5.625000e-01]], [[0.000000e+00], [-5.625000e-01], [3.125000e-01], [-2.500000e-01]]]]> : tensor<3x3x4x1xf32>}> : () -> tensor<3x3x4x1xf32>
    %6 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %7 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %8 = "tosa.depthwise_conv2d"(%4, %5, %0, %6, %7) <{acc_type = f32, dilation = array<i64: 1, 1>, local_bound = false, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}> : (tensor<1x8x8x4xf32>, tensor<3x3x4x1xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x4xf32>
    %9 = "tosa.max_pool2d"(%8) <{kernel = array<i64: 2, 2>, nan_mode = #tosa.nan_mode<IGNORE>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}> : (tensor<1x8x8x4xf32>) -> tensor<1x4x4x4xf32>
    %10 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %11 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %12 = "tosa.avg_pool2d"(%9, %10, %11) <{acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}> : (tensor<1x4x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x4xf32>
    %13 = "tosa.const"() <{values = dense<[[[[-6.875000e-01, 1.875000e-01, -3.750000e-01, 5.000000e-01], [-6.250000e-02, -6.250000e-01, 2.500000e-01, -3.125000e-01]], [[5.625000e-01, 0.000000e+00, -5.625000e-01, 3.125000e-01], [-2.500000e-01, 6.250000e-01, 6.250000e-02, -5.000000e-01]]], [[[3.750000e-01, -1.875000e-01, 6.875000e-01, 1.250000e-01], [-4.375000e-01, 4.375000e-01, -1.250000e-01, -6.875000e-01]], [[1.875000e-01, -3.750000e-01, 5.000000e-01, -6.250000e-02], [-6.250000e-01, 2.500000e-01, -3.125000e-01, 5.625000e-01]]], [[[0.000000e+00, -5.625000e-01, 3.125000e-01, -2.500000e-01], [6.250000e-01, 6.250000e-02, -5.000000e-01, 3.750000e-01]], [[-1.875000e-01, 6.875000e-01, 1.250000e-01, -4.375000e-01], [4.375000e-01, -1.250000e-01, -6.875000e-01, 1.875000e-01]]], [[[-3.750000e-01, 5.000000e-01, -6.250000e-02, -6.250000e-01], [2.500000e-01, -3.125000e-01, 5.625000e-01, 0.000000e+00]], [[-5.625000e-01, 3.125000e-01, -2.500000e-01, 6.250000e-01], [6.250000e-02, -5.000000e-01, 3.750000e-01, -1.875000e-01]]]]> : tensor<4x2x2x4xf32>}> : () -> tensor<4x2x2x4xf32>
    %14 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %15 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %16 = "tosa.transpose_conv2d"(%12, %13, %0, %14, %15) <{acc_type = f32, local_bound = false, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}> : (tensor<1x2x2x4xf32>, tensor<4x2x2x4xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
    %17 = "tosa.argmax"(%16) <{axis = 3 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<1x3x3x4xf32>) -> tensor<1x3x3xi32>
    %18 = "tosa.const"() <{values = dense<[[[[[-6.875000e-01, 1.875000e-01], [-3.750000e-01, 5.000000e-01]], [[-6.250000e-02, -6.250000e-01], [2.500000e-01, -3.125000e-01]]], [[[5.625000e-01, 0.000000e+00], [-5.625000e-01, 3.125000e-01]], [[-2.500000e-01, 6.250000e-01], [6.250000e-02, -5.000000e-01]]]], [[[[3.750000e-01, -1.875000e-01], [6.875000e-01, 1.250000e-01]], [[-4.375000e-01, 4.375000e-01], [-1.250000e-01, -6.875000e-01]]], [[[1.875000e-01, -3.750000e-01], [5.000000e-01, -6.250000e-02]], [[-6.250000e-01, 2.500000e-01], [-3.125000e-01, 5.625000e-01]]]], [[[[0.000000e+00, -5.625000e-01], [3.125000e-01, -2.500000e-01]], [[6.250000e-01, 6.250000e-02], [-5.000000e-01, 3.750000e-01]]], [[[-1.875000e-01, 6.875000e-01], [1.250000e-01, -4.375000e-01]], [[4.375000e-01, -1.250000e-01], [-6.875000e-01, 1.875000e-01]]]], [[[[-3.750000e-01, 5.000000e-01], [-6.250000e-02, -6.250000e-01]], [[2.500000e-01, -3.125000e-01], [5.625000e-01, 0.000000e+00]]], [[[-5.625000e-01, 3.125000e-01], [-2.500000e-01, 6.250000e-01]], [[6.250000e-02, -5.000000e-01], [3.750000e-01, -1.875000e-01]]]]]> : tensor<4x2x2x2x2xf32>}> : () -> tensor<4x2x2x2x2xf32>
    %19 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %20 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %21 = "tosa.conv3d"(%arg1, %18, %0, %19, %20) <{acc_type = f32, dilation = array<i64: 1, 1, 1>, local_bound = false, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>}> : (tensor<1x4x4x4x2xf32>, tensor<4x2x2x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x3x4xf32>
    %22 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %23 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %24 = "tosa.matmul"(%arg2, %arg2, %22, %23) : (tensor<1x8x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8xf32>
    %25:2 = "tosa.rfft2d"(%24) <{local_bound = false}> : (tensor<1x8x8xf32>) -> (tensor<1x8x5xf32>, tensor<1x8x5xf32>)
    %26:2 = "tosa.fft2d"(%24, %arg2) <{inverse = true, local_bound = false}> : (tensor<1x8x8xf32>, tensor<1x8x8xf32>) -> (tensor<1x8x8xf32>, tensor<1x8x8xf32>)
    %27 = "tosa.clamp"(%arg3) <{max_val = 0x7F800000 : f32, min_val = -1.000000e+00 : f32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %28 = "tosa.erf"(%27) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %29 = "tosa.sigmoid"(%28) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %30 = "tosa.tanh"(%29) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %31 = "tosa.abs"(%30) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %32 = "tosa.ceil"(%31) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %33 = "tosa.cos"(%32) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %34 = "tosa.exp"(%33) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %35 = "tosa.floor"(%34) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %36 = "tosa.log"(%35) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %37 = "tosa.reciprocal"(%36) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %38 = "tosa.rsqrt"(%37) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %39 = "tosa.sin"(%38) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %40 = "tosa.identity"(%39) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %41 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %42 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %43 = "tosa.negate"(%40, %41, %42) : (tensor<2x6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x6xf32>
    %44 = "tosa.add"(%43, %arg4) : (tensor<2x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
    %45 = "tosa.sub"(%44, %arg4) : (tensor<2x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
    %46 = "tosa.maximum"(%45, %arg4) <{nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<2x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
    %47 = "tosa.minimum"(%46, %arg4) <{nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<2x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
    %48 = "tosa.pow"(%47, %arg4) : (tensor<2x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
    %49 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %50 = "tosa.mul"(%48, %arg3, %49) : (tensor<2x6xf32>, tensor<2x6xf32>, tensor<1xi8>) -> tensor<2x6xf32>
    %51 = "tosa.equal"(%50, %arg3) : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xi1>
    %52 = "tosa.greater"(%50, %arg3) : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xi1>
    %53 = "tosa.greater_equal"(%50, %arg3) : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xi1>
    %54 = "tosa.logical_and"(%51, %52) : (tensor<2x6xi1>, tensor<2x6xi1>) -> tensor<2x6xi1>
    %55 = "tosa.logical_or"(%54, %53) : (tensor<2x6xi1>, tensor<2x6xi1>) -> tensor<2x6xi1>
    %56 = "tosa.logical_xor"(%55, %51) : (tensor<2x6xi1>, tensor<2x6xi1>) -> tensor<2x6xi1>
    %57 = "tosa.logical_not"(%56) : (tensor<2x6xi1>) -> tensor<2x6xi1>
    %58 = "tosa.select"(%57, %arg3, %50) : (tensor<2x6xi1>, tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xf32>
    %59 = "tosa.reduce_all"(%57) <{axis = 0 : i32}> : (tensor<2x6xi1>) -> tensor<1x6xi1>
    %60 = "tosa.reduce_any"(%57) <{axis = 0 : i32}> : (tensor<2x6xi1>) -> tensor<1x6xi1>
    %61 = "tosa.reduce_max"(%58) <{axis = 1 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<2x6xf32>) -> tensor<2x1xf32>
    %62 = "tosa.reduce_min"(%58) <{axis = 1 : i32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<2x6xf32>) -> tensor<2x1xf32>
    %63 = "tosa.reduce_sum"(%58) <{axis = 1 : i32}> : (tensor<2x6xf32>) -> tensor<2x1xf32>
    %64 = "tosa.reduce_product"(%58) <{axis = 1 : i32}> : (tensor<2x6xf32>) -> tensor<2x1xf32>
    %65 = "tosa.cast"(%58) <{input_unsigned = false}> : (tensor<2x6xf32>) -> tensor<2x6xbf16>
    %66 = "tosa.arithmetic_right_shift"(%arg5, %arg6) <{round = true}> : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %67 = "tosa.bitwise_and"(%66, %arg6) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %68 = "tosa.bitwise_or"(%67, %arg6) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %69 = "tosa.bitwise_xor"(%68, %arg6) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %70 = "tosa.intdiv"(%69, %arg6) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %71 = "tosa.logical_left_shift"(%70, %arg6) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %72 = "tosa.logical_right_shift"(%71, %arg6) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %73 = "tosa.bitwise_not"(%72) : (tensor<2x4xi32>) -> tensor<2x4xi32>
    %74 = "tosa.clz"(%73) : (tensor<2x4xi32>) -> tensor<2x4xi32>
    %75 = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
    %76 = "tosa.mul"(%74, %arg6, %75) : (tensor<2x4xi32>, tensor<2x4xi32>, tensor<1xi8>) -> tensor<2x4xi32>
    %77 = "tosa.const"() <{values = dense<[1073741824, 1374389535, 1546188227, 2061584302]> : tensor<4xi32>}> : () -> tensor<4xi32>
    %78 = "tosa.const"() <{values = dense<[38, 37, 37, 36]> : tensor<4xi8>}> : () -> tensor<4xi8>
    %79 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
    %80 = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
    %81 = "tosa.rescale"(%76, %77, %78, %79, %80) <{input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = #tosa.rounding_mode<DOUBLE_ROUND>, scale32 = true}> : (tensor<2x4xi32>, tensor<4xi32>, tensor<4xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x4xi8>
    %82 = "tosa.const"() <{values = dense<"0x073C71A6DB10457AAFE4194E83B8ED22578CC1F62B6095CAFF34699ED3083D72A7DC11467BB0E51A4F84B9EE23588DC2F72C6196CB00356A9FD4093E73A8DD12477CB1E61B5085BAEF24598EC3F82D6297CC01366BA0D50A3F74A9DE13487DB2E71C5186BBF0255A8FC4F92E6398CD02376CA1D60B4075AADF14497EB3E81D5287BCF1265B90C5FA2F6499CE03386DA2D70C4176ABE0154A7FB4E91E5388BDF2275C91C6FB30659ACF04396EA3D80D4277ACE1164B80B5EA1F5489BEF3285D92C7FC31669BD0053A6FA4D90E4378ADE2174C81B6EB20558ABFF4295E93C8FD32679CD1063B70A5DA0F4479AEE3184D82B7EC21568BC0F52A5F94C9FE33689DD2"> : tensor<256xi8>}> : () -> tensor<256xi8>
    %83 = "tosa.table"(%81, %82) : (tensor<2x4xi8>, tensor<256xi8>) -> tensor<2x4xi8>
    %84 = "tosa.cast"(%83) <{input_unsigned = false}> : (tensor<2x4xi8>) -> tensor<2x4xf16>
    %85 = "tosa.reverse"(%arg7) <{axis = 1 : i32}> : (tensor<1x4x3xf32>) -> tensor<1x4x3xf32>
    %86 = "tosa.concat"(%arg7, %85) <{axis = 2 : i32}> : (tensor<1x4x3xf32>, tensor<1x4x3xf32>) -> tensor<1x4x6xf32>
    %87 = "tosa.const_shape"() <{values = dense<[0, 0, 1, 1, 0, 2]> : tensor<6xindex>}> : () -> !tosa.shape<6>
    %88 = "tosa.const"() <{values = dense<1.500000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %89 = "tosa.pad"(%86, %87, %88) : (tensor<1x4x6xf32>, !tosa.shape<6>, tensor<1xf32>) -> tensor<1x6x8xf32>
    %90 = "tosa.const_shape"() <{values = dense<[0, 1, 3]> : tensor<3xindex>}> : () -> !tosa.shape<3>
    %91 = "tosa.const_shape"() <{values = dense<[1, 4, 4]> : tensor<3xindex>}> : () -> !tosa.shape<3>
    %92 = "tosa.slice"(%89, %90, %91) : (tensor<1x6x8xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x4x4xf32>
    %93 = "tosa.const_shape"() <{values = dense<[1, 2, 1]> : tensor<3xindex>}> : () -> !tosa.shape<3>
    %94 = "tosa.tile"(%92, %93) : (tensor<1x4x4xf32>, !tosa.shape<3>) -> tensor<1x8x4xf32>
    %95 = "tosa.transpose"(%94) <{perms = array<i32: 0, 2, 1>}> : (tensor<1x8x4xf32>) -> tensor<1x4x8xf32>
    %96 = "tosa.gather"(%95, %arg8) : (tensor<1x4x8xf32>, tensor<1x2xi32>) -> tensor<1x2x8xf32>
    %97 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %98 = "tosa.mul"(%96, %96, %97) : (tensor<1x2x8xf32>, tensor<1x2x8xf32>, tensor<1xi8>) -> tensor<1x2x8xf32>
    %99 = "tosa.scatter"(%95, %arg8, %98) : (tensor<1x4x8xf32>, tensor<1x2xi32>, tensor<1x2x8xf32>) -> tensor<1x4x8xf32>
    %100 = "tosa.const_shape"() <{values = dense<[1, 4, 4, 2]> : tensor<4xindex>}> : () -> !tosa.shape<4>
    %101 = "tosa.reshape"(%99, %100) : (tensor<1x4x8xf32>, !tosa.shape<4>) -> tensor<1x4x4x2xf32>
    %102 = "tosa.const_shape"() <{values = dense<[4, 2, 4, 2]> : tensor<4xindex>}> : () -> !tosa.shape<4>
    %103 = "tosa.const_shape"() <{values = dense<-1> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %104 = "tosa.const_shape"() <{values = dense<1> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %105 = "tosa.resize"(%101, %102, %103, %104) <{mode = #tosa.resize_mode<BILINEAR>}> : (tensor<1x4x4x2xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x8x2xf32>
    %106 = "tosa.const_shape"() <{values = dense<[2, 1, 2, 1]> : tensor<4xindex>}> : () -> !tosa.shape<4>
    %107 = "tosa.const_shape"() <{values = dense<0> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %108 = "tosa.const_shape"() <{values = dense<0> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %109 = "tosa.resize"(%101, %106, %107, %108) <{mode = #tosa.resize_mode<NEAREST_NEIGHBOR>}> : (tensor<1x4x4x2xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x7x7x2xf32>
    %110 = "tosa.cond_if"(%arg11, %arg9, %arg10) ({
    ^bb0(%arg22: tensor<4xf32>, %arg23: tensor<4xf32>):
      %120 = "tosa.add"(%arg22, %arg23) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      "tosa.yield"(%120) : (tensor<4xf32>) -> ()
    }, {
    ^bb0(%arg20: tensor<4xf32>, %arg21: tensor<4xf32>):
      %119 = "tosa.sub"(%arg20, %arg21) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      "tosa.yield"(%119) : (tensor<4xf32>) -> ()
    }) : (tensor<i1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %111 = "tosa.const"() <{values = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %112:3 = "tosa.while_loop"(%111, %arg12, %110) ({
    ^bb0(%arg17: tensor<i32>, %arg18: tensor<i32>, %arg19: tensor<4xf32>):
      %118 = "tosa.greater"(%arg18, %arg17) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "tosa.yield"(%118) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg14: tensor<i32>, %arg15: tensor<i32>, %arg16: tensor<4xf32>):
      %115 = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %116 = "tosa.add"(%arg14, %115) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %117 = "tosa.tanh"(%arg16) : (tensor<4xf32>) -> tensor<4xf32>
      "tosa.yield"(%116, %arg15, %117) : (tensor<i32>, tensor<i32>, tensor<4xf32>) -> ()
    }) : (tensor<i32>, tensor<i32>, tensor<4xf32>) -> (tensor<i32>, tensor<i32>, tensor<4xf32>)
    %113 = "tosa.custom"(%arg13) <{domain_name = "com.example", implementation_attrs = "{\22beta\22: 1.5}", operator_name = "Swish"}> : (tensor<2x4xf32>) -> tensor<2x4xf32>
    "tosa.variable_write"(%113) <{name = "state"}> : (tensor<2x4xf32>) -> ()
    %114 = "tosa.variable_read"() <{name = "state"}> : () -> tensor<2x4xf32>
    "func.return"(%arg2) : (tensor<1x8x8xf32>) -> ()
  }) : () -> ()
}) {tosa.description = "TOSA FBS Converted", tosa.fbs_version = "1.1.0d"} : () -> ()

